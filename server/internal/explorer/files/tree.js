// The Cypress tree: a node's children, rows or content, and its attributes.

import * as api from './api.js';
import {locksTable} from './transactions.js';
import {columnsIn} from './types.js';
import {escapeKey, fromBytes, show, stepText, toBytes} from './values.js';
import {counted, h, link, muted, pagedList, pager, pageSize, rowsTable, table, tabs, time, valueCell} from './widgets.js';

const previewBytes = 64 * 1024;

export async function treePage(parameters) {
    const path = parameters.path ?? '/';
    const node = await api.get(toBytes(path) + '/@');
    // By id, a path needs no quoting in a query, and every page of rows is of the same table.
    const self = toBytes(node.type.endsWith('table') ? '#' + node.id : path);
    const views = {
        ...contentViews(node, self, path),
        Attributes: () => table(Object.keys(node).sort(), [['Name', fromBytes], ['Value', (name) => attributeCell(node, self, name)]]),
    };
    if (Number(node.lock_count) > 0) views.Locks = async () => locksTable(await api.get(self + '/@locks'));
    return [h('h1', {}, breadcrumbs(path)), muted(summary(node)), ...tabs('tree', {...parameters, path}, views)];
}

function contentViews(node, self, path) {
    if (node.type.endsWith('table')) return {Rows: () => rowsView(node, self), Schema: () => schemaView(self)};
    if (node.type === 'file') return {Content: () => fileView(node, self)};
    if (node.count !== undefined && node.type !== 'list_node') return {Children: () => childrenView(path)};
    return {Value: async () => h('pre', {}, show(await api.get(self), ''))};
}

function breadcrumbs(path) {
    const [root, ...steps] = path.match(/^#[^/]*|^\/|\/(?:\\.|[^/])*/g) ?? [path];
    let prefix = root;
    return [link(root, 'tree', {path: root}), ...steps.flatMap((step) => [muted('/'), link(stepText(step.slice(1)), 'tree', {path: (prefix += step)})])];
}

function summary(node) {
    return [
        node.dynamic ? `dynamic ${node.type}, ${node.tablet_state}` : node.type,
        node.count !== undefined && counted(node.count, 'item'),
        node.row_count !== undefined && counted(node.row_count, 'row'),
        node.type === 'file' && counted(node.uncompressed_data_size, 'byte'),
        node.owner && `owned by ${fromBytes(node.owner)}`,
    ].filter(Boolean).join(' · ');
}

// Only names are listed, and the attributes of one page fetched, so a huge directory stays quick.
async function childrenView(path) {
    const children = await api.list(toBytes(path));
    const pathOf = (child) => `${path}/${escapeKey(child.name)}`;
    const render = async (page) => {
        const attributes = ['type', 'dynamic', 'row_count', 'count', 'owner', 'modification_time'];
        const requests = page.map((child) => ({
            command: 'get',
            parameters: {path: toBytes(pathOf(child)) + '&/@', attributes, suppress_expiration_timeout_renewal: true},
        }));
        const {results} = await api.call('execute_batch', {requests});
        return table(page.map((child, i) => ({...results[i].output?.value, ...child})), [
            ['Name', (child) => link(fromBytes(child.name), 'tree', {path: pathOf(child)})],
            ['Type', (child) => (child.dynamic ? 'dynamic table' : child.type ?? muted('not readable'))],
            ['Rows or items', (child) => child.row_count ?? child.count],
            ['Owner', (child) => valueCell(child.owner)],
            ['Modified (UTC)', (child) => time(child.modification_time)],
        ]);
    };
    const box = h('div', {}, pagedList(children, render));
    const filter = (event) => {
        const part = toBytes(event.target.value);
        box.replaceChildren(pagedList(children.filter((child) => child.name.includes(part)), render));
    };
    return [h('input', {type: 'search', className: 'bar', placeholder: 'Filter by name', ariaLabel: 'Filter by name', oninput: filter}), box];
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
    const note = closed.length > 0 && h('p', {}, muted(`Columns that are closed to you are not shown: ${closed.map(fromBytes).join(', ')}.`));
    const selected = note ? names.filter((name) => !closed.includes(name)).map(quoted).join(', ') : '*';
    if (node.dynamic && selected === '') return note;
    return [note, pager(async (offset) => {
        const ranges = [{lower_limit: {row_index: offset}, upper_limit: {row_index: offset + pageSize + 1}}];
        const query = `${selected} FROM [${self}] OFFSET ${offset} LIMIT ${pageSize + 1}`;
        const [command, parameters] = node.dynamic
            ? ['select_rows', {query, input_row_limit: Number.MAX_SAFE_INTEGER}]
            : ['read_table', {path: {$value: self, $attributes: {ranges}}, omit_inaccessible_columns: true}];
        const {rows, more} = await api.rows(command, parameters, pageSize, schema);
        return {content: rowsTable(rows), shown: rows.length, more, total: node.row_count};
    })];
}

async function schemaView(self) {
    const schema = await api.get(self + '/@schema');
    const typeOf = (column) => {
        const type = column.type_v3.item ?? column.type_v3;
        if (column.type === 'any') return column.type_v3;
        return type.type_name === 'decimal' ? `decimal(${type.precision},${type.scale})` : column.type;
    };
    return [
        table(columnsIn(schema), [
            ['Name', (c) => valueCell(c.name)],
            ['Type', (c) => valueCell(typeOf(c))],
            ['Required', (c) => (c.required ? 'yes' : '')],
            ['Key order', (c) => c.sort_order],
            ['Expression', (c) => valueCell(c.expression)],
            ['Aggregate', (c) => c.aggregate],
            ['Lock', (c) => valueCell(c.lock)],
        ]),
        h('p', {}, muted(show(schema.attributes ?? {}))),
    ];
}

async function fileView(node, self) {
    const cut = Number(node.uncompressed_data_size) > previewBytes;
    const content = await api.text('read_file', {path: self, length: previewBytes}, cut);
    return [h('pre', {}, content), cut && muted(`The first ${counted(previewBytes, 'byte')}.`)];
}

// An opaque attribute comes as an entity, since it may be costly to compute.
function attributeCell(node, self, name) {
    if (node[name] !== null) return h('span', {}, valueCell(node[name]));
    const reveal = async ({target}) => {
        const shown = await api.get(`${self}/@${escapeKey(name)}`).then(valueCell, (error) => error.message);
        target.replaceWith(shown);
    };
    return h('button', {onclick: reveal, ariaLabel: 'Show ' + fromBytes(name)}, 'Show');
}
