// The catalog: databases, tables and their versions. Its routes answer plain text, not bytes.

import * as api from './api.js';
import {h, link, muted, pager, pageSize, table, tabs, time} from './widgets.js';

const route = (...parts) => ['/v1/database', ...parts.map(encodeURIComponent)].join('/');
const made = [['Creator', (item) => item.creator], ['Created (UTC)', (item) => time(item.createTime)]];
const description = ['Description', (item) => item.description];

function listing(path, key, columns, query) {
    return pager(async (offset) => {
        const answer = await api.rest(path, {...query, pageNo: Math.floor(offset / pageSize) + 1, pageSize});
        const items = answer[key].slice(offset % pageSize);
        return {content: table(items, columns), shown: items.length, more: offset + items.length < answer.totalCount, total: answer.totalCount};
    });
}

export async function catalogPage(parameters) {
    const {db, name} = parameters;
    const title = h('h1', {}, link('Catalog', 'catalog'), db && [muted(' / '), link(db, 'catalog', {db})], name && [muted(' / '), name]);
    if (name) return [title, ...await tablePage(parameters)];
    if (!db) return [title, listing(route(), 'databases', [['Database', (d) => link(d.database, 'catalog', {db: d.database})], description, ...made])];
    return [title, listing(route(db, 'table'), 'tables', [
        ['Table', (t) => link(t.tableName, 'catalog', {db, name: t.tableName})], ['Type', (t) => t.tableType], description, ...made,
    ])];
}

async function tablePage(parameters) {
    const {db, name, version} = parameters;
    const path = route(db, 'table', name);
    const t = await api.rest(path, version ? {version} : {});
    const facts = [`version ${t.version}`, t.tableType, t.storage?.dataLakeType, t.storage?.format, t.storage?.locationUri];
    const columns = [...t.columns, ...t.partitions.map((p) => ({...p, partition: p.function ?? 'identity'}))];
    return [muted(facts.filter(Boolean).join(' · ')), ...tabs('catalog', parameters, {
        Columns: () => table(columns, [
            ['Name', (c) => c.name],
            ['Type', (c) => c.type + (c.precision ? `(${[c.precision, c.scale].filter(Number.isInteger)})` : '')],
            ['Detail', (c) => c.complexTypeDetail],
            ['Nullable', (c) => (c.nullable ? 'yes' : '')],
            ['Partition', (c) => c.partition],
            description,
        ]),
        Versions: () => listing(path, 'versions', [
            ['Version', (v) => link(`version ${v.version}`, 'catalog', {db, name, version: v.version})], ...made,
        ], {versionList: ''}),
        Definition: () => h('pre', {}, JSON.stringify(t, null, 2)),
    })];
}
