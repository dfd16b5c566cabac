// The tabs of a table: its rows, its schema and its indexes.

import {current, remember} from './address.js';
import * as api from './api.js';
import {pager, pageSize} from './paging.js';
import {tableStorage} from './storage.js';
import {columnsIn, typeText} from './types.js';
import {fromBytes, show, toBytes} from './values.js';
import {choice, counted, fill, h, muted, note, pathLink, rowsTable, table, valueCell} from './widgets.js';

/** Returns the tabs of a table. By its id it needs no quoting in a query, and every page of rows is of the same table. */
export function tableViews(node) {
    const self = '#' + node.id;
    const views = {Rows: () => rowsView(node, self), Schema: () => schemaView(self)};
    if ('secondary_indices' in node || 'index_to' in node) views.Indexes = () => indexesView(self);
    views.Storage = () => tableStorage(node, self);
    return views;
}

async function closedColumns(self, names) {
    const {login} = await api.rest('/auth/whoami');
    const {columns = []} = await api.call('check_permission', {user: toBytes(login), permission: 'read', path: self, columns: names});
    return names.filter((_, i) => columns[i]?.action === 'deny');
}

const quoted = (name) => '`' + name.replace(/[`\\]/g, '\\$&') + '`';

async function rowsView(node, self) {
    const schema = await api.get(self + '/@schema');
    const names = columnsIn(schema).map((column) => column.name);
    const closed = await closedColumns(self, names);
    const warning = closed.length > 0 && note(`Columns that are closed to you are not shown: ${closed.map(fromBytes).join(', ')}.`);
    const selected = warning ? names.filter((name) => !closed.includes(name)).map(quoted).join(', ') : '*';
    if (node.dynamic && selected === '') return warning;
    const read = async (command, parameters, total) => {
        const {rows, more} = await api.rows(command, parameters, pageSize, schema);
        return {content: rowsTable(rows), shown: rows.length, more, total};
    };
    const select = (clauses, total) => {
        const query = `${selected} FROM [${self}] ${clauses} LIMIT ${pageSize + 1}`;
        return read('select_rows', {query, input_row_limit: Number.MAX_SAFE_INTEGER}, total);
    };
    const readStatic = (offset) => {
        const ranges = [{lower_limit: {row_index: offset}, upper_limit: {row_index: offset + pageSize + 1}}];
        return read('read_table', {path: {$value: self, $attributes: {ranges}}, omit_inaccessible_columns: true}, node.row_count);
    };
    if (!node.dynamic) return [warning, pager(readStatic)];
    if (node.sorted || node.type !== 'table') return [warning, pager((offset) => select(`OFFSET ${offset}`))];
    return [warning, queueView(self, Number(node.tablet_count), select)];
}

/** Shows one tablet of a queue. Its bounds are read again for each page, since it grows and is trimmed. */
async function queueView(self, tabletCount, select) {
    const indexes = Array.from({length: tabletCount}, (_, i) => i);
    const boundsOf = async (chosen) => {
        const {tablets} = await api.call('get_tablet_infos', {path: self, tablet_indexes: chosen});
        return tablets.map((t) => ({first: Number(t.trimmed_row_count), rows: t.total_row_count - t.trimmed_row_count}));
    };
    const box = h('div', {});
    const draw = () => fill(box, async () => {
        const tablet = indexes.find((i) => String(i) === current().parameters.tablet) ?? 0;
        const all = await boundsOf(indexes);
        const options = indexes.map((i) => [i, `${i} (${counted(all[i].rows, 'row')})`]);
        const total = counted(all.reduce((sum, t) => sum + t.rows, 0), 'row');
        const load = async (offset) => {
            const [{first, rows}] = await boundsOf([tablet]);
            return select(`WHERE [$tablet_index] = ${tablet} AND [$row_index] >= ${first + offset} AND [$row_index] < ${first + rows}`, rows);
        };
        return [h('div', {className: 'bar'}, choice('Tablet', options, tablet, choose), muted(`${total} in all`)), pager(load, {lastLabel: 'Newest'})];
    });
    const choose = (tablet) => {
        remember({tablet, from: undefined});
        draw();
    };
    await draw();
    return box;
}

async function schemaView(self) {
    const schema = await api.get(self + '/@schema');
    const unwrapped = (type) => (type.type_name === 'optional' ? type.item : type);
    return [
        table(columnsIn(schema), [
            ['Name', (c) => valueCell(c.name)],
            ['Type', (c) => valueCell(typeText(unwrapped(c.type_v3)))],
            ['Required', (c) => (c.required ? 'yes' : '')],
            ['Key order', (c) => c.sort_order],
            ['Expression', (c) => valueCell(c.expression)],
            ['Aggregate', (c) => c.aggregate],
            ['Lock', (c) => valueCell(c.lock)],
        ]),
        note(show(schema.attributes ?? {})),
    ];
}

async function indexesView(self) {
    const {secondary_indices: byId, index_to: owner} = await api.get(self + '/@', ['secondary_indices', 'index_to']);
    if (owner) return h('p', {}, 'This table is an index of ', pathLink(owner.table_path), '.');
    const indexes = Object.values(byId ?? {});
    const keys = await api.getEach(indexes.map((index) => ({path: index.index_path + '/@key_columns'})));
    return table(indexes.map((index, i) => ({...index, key: keys[i] ?? []})), [
        ['Index', (index) => pathLink(index.index_path)],
        ['Key', (index) => index.key.map(fromBytes).join(', ')],
        ['Kind', (index) => index.kind],
        ['Only rows where', (index) => valueCell(index.predicate)],
        ['State', (index) => (index.table_to_index_correspondence === 'invalid' ? 'may lack rows' : 'ready')],
    ]);
}
