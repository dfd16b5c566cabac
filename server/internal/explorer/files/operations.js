// Operations, their progress, and the stderr of their jobs.

import * as api from './api.js';
import {show} from './values.js';
import {count, fill, h, later, link, muted, pagedList, state, table, tabs, time, valueCell} from './widgets.js';

const refreshMs = 1000;
const finished = (operation) => ['completed', 'failed', 'aborted'].includes(operation.state);

/** Shows what `load` gives, and again every second for as long as it says `live`. */
function refreshed(load) {
    const box = h('div', {});
    const refresh = () => fill(box, async () => {
        const {content, live} = await load();
        if (live) setTimeout(() => box.isConnected && refresh(), refreshMs);
        return content;
    });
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
    return [h('h1', {}, 'Operations'), refreshed(async () => {
        const {operations, incomplete} = await api.call('list_operations', {cursor_time: before});
        const older = incomplete && h('p', {}, link('Older', 'operations', {before: operations.at(-1).start_time}));
        return {content: [operationsTable(operations), older], live: !operations.every(finished)};
    })];
}

function operationPage(parameters) {
    const id = {operation_id: parameters.id};
    const status = refreshed(async () => {
        const operation = await api.call('get_operation', id);
        const error = operation.result?.error;
        const why = Number(error?.code) > 0 && h('pre', {className: 'error'}, api.errorText(error));
        return {content: [operationsTable([operation]), why], live: !finished(operation)};
    });
    return [h('h1', {}, 'Operation'), status, ...tabs('operations', parameters, {
        Jobs: async () => pagedList((await api.call('list_jobs', id)).jobs, (page) => jobsTable(id, page)),
        Spec: async () => h('pre', {}, show((await api.call('get_operation', id)).spec, '')),
    })];
}

function jobsTable(id, jobs) {
    const stderr = (job) => {
        const reveal = ({target}) => target.replaceWith(later(async () => h('pre', {}, await api.text('get_job_stderr', {...id, job_id: job.id}))));
        return Number(job.stderr_size) > 0 || job.state === 'running' ? h('button', {onclick: reveal}, 'Show stderr') : muted('none');
    };
    return table(jobs, [
        ['Job', (job) => job.id],
        ['Type', (job) => job.type],
        ['State', (job) => state(job.state)],
        ['Error', (job) => job.error && api.errorText(job.error)],
        ['Stderr', stderr],
    ]);
}
