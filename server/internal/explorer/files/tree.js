// The Cypress tree: a node's children, value or content, and its attributes.

import {href, remember} from './address.js';
import * as api from './api.js';
import {pagedList} from './paging.js';
import {tableViews} from './tables.js';
import {locksView, nodeLinks, objectLink, transactionLocks} from './transactions.js';
import {escapeKey, fromBytes, show, stepText, textOf, toBytes} from './values.js';
import {block, blockLength, counted, fill, h, link, muted, note, pathLink, size, table, tabs, time, valueCell} from './widgets.js';

/** Splits a path, as people type it, into its root and its steps, each with its slash. */
function stepsOf(typed) {
    const [root, ...steps] = typed.trim().match(/^#[^/]*|^\/|\/(?:\\.|[^/])*/g) ?? [];
    if (!/^(#.+|\/)$/.test(root) || (typed.trim() !== root + steps.join(''))) throw new Error('A path starts with "//", as in //home, or with "#" and an id.');
    while (steps.at(-1) === '/') steps.pop();
    return [root, ...steps];
}

export async function treePage(parameters) {
    const steps = stepsOf(parameters.path || '/');
    const wantsAttributes = steps.at(-1) === '/@';
    if (wantsAttributes) steps.pop();
    const path = steps.join('');
    const heading = h('div', {className: 'heading'}, h('h1', {}, breadcrumbs(steps)), pathField());
    const valueView = async () => block(show(await api.get(toBytes(path)), ''));
    if (steps.some((step) => step.startsWith('/@'))) return [heading, valueView()];

    const own = await api.get(toBytes(path.endsWith('&') ? path : path + '&') + '/@');
    if (own.type === undefined) return [heading, valueView()]; // a part of a document
    const target = own.type === 'link' && h('p', {}, own.broken ? 'A broken link to ' : 'A link to ', pathLink(own.target_path));
    const follows = target && !own.broken && !path.endsWith('&');
    const node = follows ? await api.get(toBytes(path) + '/@') : own;
    const self = '#' + node.id + '&';
    if (node.count === null) node.count = await api.get(self + '/@count');

    const views = {...contentViews(node, path, parameters.filter, valueView), Attributes: () => attributesView(node, self)};
    if (Number(node.lock_count) > 0) {
        views.Locks = async () => locksView((await api.get(self + '/@locks')).map((lock) => ({...lock, node_id: node.id})));
    }
    return [heading, target, muted(summary(node)), ...tabs('tree', {path}, wantsAttributes ? 'Attributes' : parameters.tab, views)];
}

function contentViews(node, path, filter, valueView) {
    if (node.type.endsWith('table')) return tableViews(node);
    if (node.type === 'file') return {Content: () => fileView(node)};
    if (node.type.endsWith('transaction')) return {Locks: () => transactionLocks(node.id)};
    if (node.count !== undefined && node.type !== 'list_node') return {Children: () => childrenView(path, filter)};
    return node.type === 'document' || node.type.endsWith('_node') ? {Value: valueView} : {};
}

function breadcrumbs([root, ...steps]) {
    let prefix = root;
    const crumb = (step) => [muted('/'), link(stepText(step.slice(1)), 'tree', {path: (prefix += step)})];
    return [link(root, 'tree', {path: root}), steps.map(crumb)];
}

function pathField() {
    const onkeydown = (event) => {
        if (event.key === 'Enter') location.hash = href('tree', {path: event.target.value});
    };
    return h('input', {placeholder: 'Go to a path', ariaLabel: 'Go to a path', spellcheck: false, onkeydown});
}

function summary(node) {
    return [
        node.dynamic ? `dynamic ${node.type}, ${node.tablet_state}` : node.type,
        node.count !== undefined && counted(node.count, 'item'),
        node.row_count && counted(node.row_count, 'row'),
        node.type === 'file' && counted(node.uncompressed_data_size, 'byte'),
        node.title && show(node.title),
        node.owner && `owned by ${fromBytes(node.owner)}`,
    ].filter(Boolean).join(' · ');
}

function typeCell(child) {
    if (child.type === 'link') return ['link to ', pathLink(child.target_path)];
    return child.dynamic ? 'dynamic table' : child.type ?? muted('not readable');
}

// Only names are listed, and the attributes of one page fetched, so a huge directory stays quick.
async function childrenView(path, filter = '') {
    const children = await api.list(toBytes(path));
    const pathOf = (child) => `${path}/${escapeKey(child.name)}`;
    const render = async (page) => {
        const attributes = ['type', 'dynamic', 'row_count', 'count', 'owner', 'modification_time', 'target_path'];
        const found = await api.getEach(page.map((child) => ({path: toBytes(pathOf(child)) + '&/@', attributes})));
        return table(page.map((child, i) => ({...found[i], ...child})), [
            ['Name', (child) => link(fromBytes(child.name), 'tree', {path: pathOf(child)})],
            ['Type', typeCell],
            ['Rows or items', (child) => child.row_count ?? child.count],
            ['Owner', (child) => valueCell(child.owner)],
            ['Modified (UTC)', (child) => time(child.modification_time)],
        ]);
    };
    const box = h('div', {});
    const draw = (part) => fill(box, () => pagedList(children.filter((child) => child.name.includes(part)), render));
    const oninput = ({target}) => {
        remember({filter: target.value, from: undefined});
        draw(toBytes(target.value));
    };
    await draw(toBytes(filter));
    return [h('input', {type: 'search', className: 'bar', value: filter, placeholder: 'Filter by name', ariaLabel: 'Filter by name', oninput}), box];
}

async function fileView(node) {
    const cutEnd = Number(node.uncompressed_data_size) > blockLength;
    const bytes = await api.bytes('read_file', {path: '#' + node.id, length: blockLength});
    return [h('pre', {}, textOf(bytes, {cutEnd})), cutEnd && note(`The first ${size(blockLength)}.`)];
}

function attributesView(node, self) {
    return table(Object.keys(node).sort(), [['Name', fromBytes], ['Value', (name) => attributeCell(node, self, name)]]);
}

// An opaque attribute comes as an entity, since it may be costly to compute.
function attributeCell(node, self, name) {
    const box = h('div', {});
    if (node[name] !== null) {
        fill(box, () => attributeValue(node, name, node[name]));
        return box;
    }
    const onclick = () => fill(box, async () => attributeValue(node, name, await api.get(`${self}/@${escapeKey(name)}`)));
    box.append(h('button', {onclick, ariaLabel: 'Show ' + fromBytes(name)}, 'Show'));
    return box;
}

/** Shows the ids among the system's attributes as links, and the nodes of a transaction by their paths. */
function attributeValue(node, name, value) {
    const lines = (links) => links.map((item) => h('div', {}, item));
    const ids = () => (Array.isArray(value) ? value : Object.values(value).flat());
    const options = {key: name};
    if (node.user_attribute_keys?.includes(name)) return valueCell(value);
    if (['parent_id', 'node_id', 'transaction_id'].includes(name)) return objectLink(value) || value;
    if (name.endsWith('_node_ids') && ids().length > 0) {
        return pagedList(ids().map((id) => ({node_id: id, transaction_id: node.id})), async (page) => lines(await nodeLinks(page)), options);
    }
    if (/(lock|transaction)_ids$/.test(name) && ids().length > 0) return pagedList(ids(), (page) => lines(page.map((id) => objectLink(id))), options);
    return valueCell(value);
}
