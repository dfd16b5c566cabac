// Operations, their progress, and the stderr of their jobs.

import * as api from './api.js';
import {show} from './values.js';
import {count, counted, fill, h, later, link, muted, pagedList, state, table, tabs, time, valueCell} from './widgets.js';

const refreshMs = 1000;
const maxJobs = 1000;
const defaultStderrLimit = 5 * 1024 * 1024;
const finished = (operation) => ['completed', 'failed', 'aborted'].includes(operation.state);

/**
 * Shows what `render` makes of the `data` that `load` gives, and again every second for as long as
 * it says `live`. What has not changed is left alone, with its focus and its selection.
 */
function refreshed(load, render) {
    const box = h('div', {});
    let shown;
    const refresh = async () => {
        const loading = load();
        const {data, live} = await loading.catch(() => ({})); // fill shows the error
        const text = JSON.stringify(data ?? null);
        if (text !== shown) await fill(box, async () => render((await loading).data));
        shown = text;
        if (live) setTimeout(() => box.isConnected && refresh(), refreshMs);
    };
    refresh();
    return box;
}

function progress(operation) {
    const jobs = operation.brief_progress?.jobs;
    if (!jobs) return '';
    const failed = Number(jobs.failed) > 0 ? `, ${count(jobs.failed)} failed` : '';
    const bar = h('progress', {max: Number(jobs.total) || 1, value: Number(jobs.completed)});
    return h('span', {}, bar, `${count(jobs.completed)} of ${count(jobs.total)} jobs${failed}`);
}

const operationsTable = (operations) => table(operations, [
    ['Operation', (o) => link(o.id, 'operations', {id: o.id})],
    ['Title', (o) => valueCell(o.brief_spec?.title)],
    ['Type', (o) => o.type],
    ['User', (o) => valueCell(o.authenticated_user)],
    ['State', (o) => state(o.suspended ? 'suspended' : o.state)],
    ['Progress', progress],
    ['Started (UTC)', (o) => time(o.start_time)],
]);

export function operationsPage(parameters) {
    return parameters.id ? operationPage(parameters) : listPage(parameters.before);
}

function listPage(before) {
    const load = async () => {
        const data = await api.call('list_operations', {cursor_time: before});
        return {data, live: !data.operations.every(finished)};
    };
    return [h('h1', {}, 'Operations'), refreshed(load, ({operations, incomplete}) => [
        operationsTable(operations),
        incomplete && h('p', {}, link('Older', 'operations', {before: operations.at(-1).start_time})),
    ])];
}

function operationPage(parameters) {
    const id = {operation_id: parameters.id};
    const load = async () => {
        const operation = await api.call('get_operation', id);
        return {data: operation, live: !finished(operation)};
    };
    const status = refreshed(load, (operation) => {
        const error = operation.result?.error;
        return [operationsTable([operation]), Number(error?.code) > 0 && h('pre', {className: 'error'}, api.errorText(error))];
    });
    return [h('h1', {}, 'Operation'), status, ...tabs('operations', parameters, {
        Jobs: () => jobsView(id),
        Spec: async () => h('pre', {}, show((await api.call('get_operation', id)).spec, '')),
    })];
}

function jobsView(id) {
    const place = {offset: 0};
    const revealed = new Set();
    const load = async () => {
        // In this order, the jobs of a finished operation are in their last state.
        const operation = await api.call('get_operation', {...id, attributes: ['state', 'spec']});
        const attributes = ['id', 'type', 'task_name', 'state', 'error', 'stderr_size'];
        const {jobs} = await api.call('list_jobs', {...id, attributes, limit: maxJobs + 1});
        return {data: {jobs, spec: operation.spec}, live: !finished(operation)};
    };
    return refreshed(load, ({jobs, spec}) => [
        jobs.length > maxJobs && h('p', {}, muted(`The first ${count(maxJobs)} jobs.`)),
        pagedList(jobs.slice(0, maxJobs), (page) => jobsTable(page, (job) => stderrCell(id, job, spec, revealed)), place),
    ]);
}

const jobsTable = (jobs, stderr) => table(jobs, [
    ['Job', (job) => job.id],
    ['Type', (job) => job.type],
    ['State', (job) => state(job.state)],
    ['Error', (job) => job.error && api.errorText(job.error)],
    ['Stderr', stderr],
]);

function stderrLimit(job, spec = {}) {
    const section = {vanilla: spec.tasks?.[job.task_name], reduce_combiner: spec.reduce_combiner}[job.type];
    return Number((section ?? (job.type.endsWith('reduce') ? spec.reducer : spec.mapper))?.max_stderr_size ?? defaultStderrLimit);
}

/** `revealed` holds the ids of the jobs whose stderr the visitor has asked for. */
function stderrCell(id, job, spec, revealed) {
    const size = Number(job.stderr_size ?? 0);
    if (size === 0 && job.state !== 'running') return muted('none kept');
    const cut = size >= stderrLimit(job, spec);
    const stderr = () => later(async () => [
        h('pre', {}, await api.text('get_job_stderr', {...id, job_id: job.id}, cut)),
        cut && muted(`Cut at ${counted(size, 'byte')}, the job's max_stderr_size.`),
    ]);
    const reveal = ({target}) => {
        revealed.add(job.id);
        target.replaceWith(stderr());
    };
    return revealed.has(job.id) ? stderr() : h('button', {onclick: reveal}, 'Show stderr');
}
