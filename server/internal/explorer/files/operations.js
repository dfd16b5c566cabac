// Operations, their progress, and the stderr of their jobs.

import * as api from './api.js';
import {pagedList} from './paging.js';
import {show, textOf} from './values.js';
import {
    block, blockLength, count, counted, download, errorBlock, h, later, link, muted, note, refreshed, size, state, table, tabs, time, valueCell,
} from './widgets.js';

const maxJobs = 1000;
const defaultStderrLimit = 5 * 1024 * 1024;
const finished = (operation) => ['completed', 'failed', 'aborted'].includes(operation.state);

// The total counts neither failed jobs nor those that an end of the operation has spared, so it is not shown.
function progress(operation) {
    const jobs = operation.brief_progress?.jobs;
    if (!jobs) return '';
    const states = ['completed', 'running', 'pending', 'failed', 'aborted'].filter((name) => jobs[name] > 0);
    const bar = !finished(operation) && h('progress', {max: Number(jobs.total) || 1, value: Number(jobs.completed)});
    return [bar, states.map((name) => `${count(jobs[name])} ${name}`).join(', ') || 'none'];
}

const operationsTable = (operations) => table(operations, [
    ['Operation', (o) => link(o.id, 'operations', {id: o.id})],
    ['Title', (o) => valueCell(o.brief_spec?.title)],
    ['Type', (o) => o.type],
    ['User', (o) => valueCell(o.authenticated_user)],
    ['State', (o) => state(o.suspended ? 'suspended' : o.state)],
    ['Jobs', progress],
    ['Started (UTC)', (o) => time(o.start_time)],
]);

export function operationsPage(parameters) {
    return parameters.id ? operationPage(parameters) : listPage(parameters.before);
}

function listPage(before) {
    const load = () => api.call('list_operations', {cursor_time: before});
    return [h('h1', {}, 'Operations'), refreshed(load, ({operations, incomplete}) => [
        operationsTable(operations),
        incomplete && h('p', {}, link('Older', 'operations', {before: operations.at(-1).start_time})),
    ])];
}

function operationPage({id, tab}) {
    const which = {operation_id: id};
    const load = () => api.call('get_operation', which);
    const render = (operation) => {
        const error = operation.result?.error;
        return [operationsTable([operation]), Number(error?.code) > 0 && errorBlock(api.errorText(error))];
    };
    return [h('h1', {}, 'Operation ', id), refreshed(load, render, finished), ...tabs('operations', {id}, tab, {
        Jobs: () => jobsView(which),
        Spec: async () => block(show((await load()).spec, '')),
    })];
}

function jobsView(which) {
    const revealed = new Set();
    const load = async () => {
        // In this order, the jobs of a finished operation are in their last state.
        const operation = await api.call('get_operation', {...which, attributes: ['state', 'spec']});
        const attributes = ['id', 'type', 'task_name', 'state', 'error', 'stderr_size'];
        const {jobs} = await api.call('list_jobs', {...which, attributes, limit: maxJobs + 1});
        return {...operation, jobs};
    };
    return refreshed(load, ({jobs, spec}) => [
        jobs.length > maxJobs && note(`The first ${count(maxJobs)} jobs.`),
        pagedList(jobs.slice(0, maxJobs), (page) => jobsTable(page, (job) => stderrCell(which, job, spec, revealed))),
    ], finished);
}

const jobsTable = (jobs, stderr) => table(jobs, [
    ['Job', (job) => job.id],
    ['Type', (job) => job.type],
    ['State', (job) => state(job.state)],
    ['Error', (job) => job.error && valueCell(api.errorBytes(job.error))],
    ['Stderr', stderr],
]);

function stderrLimit(job, spec = {}) {
    const section = {vanilla: spec.tasks?.[job.task_name], reduce_combiner: spec.reduce_combiner}[job.type];
    return Number((section ?? (job.type.endsWith('reduce') ? spec.reducer : spec.mapper))?.max_stderr_size ?? defaultStderrLimit);
}

/** Shows the end of a long stderr, where the cause of a failure usually is. */
async function stderrView(which, job, limit) {
    const bytes = await api.bytes('get_job_stderr', {...which, job_id: job.id});
    const cutEnd = bytes.length >= limit;
    const cutStart = bytes.length > blockLength;
    return [
        cutStart && h('p', {}, muted(`The last ${size(blockLength)} of ${size(bytes.length)}. `), download(bytes, `stderr-${job.id}.txt`)),
        h('pre', {className: 'log'}, textOf(bytes.subarray(-blockLength), {cutStart, cutEnd})),
        cutEnd && muted(`Cut at ${counted(bytes.length, 'byte')}, the job's max_stderr_size.`),
    ];
}

/** `revealed` holds the ids of the jobs whose stderr the visitor has asked for. */
function stderrCell(which, job, spec, revealed) {
    if (Number(job.stderr_size ?? 0) === 0 && job.state !== 'running') return muted('none kept');
    const stderr = () => later(() => stderrView(which, job, stderrLimit(job, spec)));
    const reveal = ({target}) => {
        revealed.add(job.id);
        target.replaceWith(stderr());
    };
    return revealed.has(job.id) ? stderr() : h('button', {onclick: reveal}, 'Show stderr');
}
