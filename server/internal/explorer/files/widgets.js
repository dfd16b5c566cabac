// The pieces that pages are made of. Strings only ever become text nodes.

import {Numeric, fromBytes, isComposite, show} from './values.js';

export const pageSize = 100;

/** Makes an element. A property is set, not parsed, and a child that is no node is text. */
export function h(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.flat().filter((child) => child !== null && child !== undefined && child !== false));
    return element;
}

/** Returns the address of a page. */
export const href = (page, parameters) => `#${page}?${new URLSearchParams(parameters)}`;
export const link = (label, page, parameters) => h('a', {href: href(page, parameters)}, label);
export const muted = (...text) => h('span', {className: 'muted'}, text);
export const state = (name) => h('span', {className: 'state-' + name}, name);
export const count = (n) => Number(n).toLocaleString('en-US');
export const time = (iso) => iso?.slice(0, 19).replace('T', ' ');
export const counted = (n, noun) => `${count(n)} ${noun}${Number(n) === 1 ? '' : 's'}`;

/** Shows what `load` gives, or its error, in `box`. A later call overrides an earlier, slower one. */
export async function fill(box, load) {
    const turn = (box.turn = Symbol());
    box.ariaBusy = 'true';
    let content;
    try {
        content = await load();
    } catch (error) {
        content = error.name === 'AbortError' ? null : h('pre', {className: 'error', role: 'alert'}, error.message);
    }
    if (box.turn === turn) {
        box.replaceChildren(h('div', {}, content));
        box.ariaBusy = 'false';
    }
}

/** Returns a box that fills itself. */
export function later(load) {
    const box = h('div', {}, muted('Loading…'));
    fill(box, load);
    return box;
}

/** Makes a table. `columns` holds pairs of a heading and the function that gives an item's cell. */
export function table(items, columns) {
    if (items.length === 0) return h('p', {}, muted('Nothing here.'));
    const cells = items.map((item) => columns.map(([, cell]) => cell(item)));
    const align = columns.map((_, i) => ({className: cells.some((row) => row[i] instanceof Numeric) ? 'number' : ''}));
    return h('div', {className: 'scroll'}, h('table', {},
        h('thead', {}, h('tr', {}, columns.map(([heading], i) => h('th', align[i], heading)))),
        h('tbody', {}, cells.map((row) => h('tr', {}, row.map((cell, i) => h('td', align[i], cell)))))));
}

/** Shows a YSON value in a cell. */
export function valueCell(value) {
    if (value === null || value === undefined) return value === null ? muted('null') : '';
    if (isComposite(value)) return h('code', {}, show(value, ''));
    return value instanceof Numeric ? value : show(value);
}

export const columnsOf = (rows) => [...new Set(rows.flatMap((row) => [...row.keys()]))];

/** Makes a table of rows, which are Maps of YSON values. */
export function rowsTable(rows) {
    const cell = (name) => (row) => valueCell(row.get(name));
    return table(rows, columnsOf(rows).map((name) => [fromBytes(name), cell(name)]));
}

/**
 * Pages through items. `load(offset)` gives {content, shown, more}, and `total` if it is known.
 * A pager that is given the `place` of an earlier one starts where that was.
 */
export function pager(load, place = {offset: 0}) {
    const box = h('div', {});
    const go = (offset) => fill(box, async () => {
        place.offset = offset;
        const {content, shown, more, total} = await load(offset);
        if (offset === 0 && !more) return content;
        const jump = (event) => go(Math.max(0, Math.trunc(event.target.value) - 1));
        return [h('div', {className: 'bar'},
            h('button', {disabled: offset === 0, onclick: () => go(Math.max(0, offset - pageSize))}, 'Previous'),
            h('button', {disabled: !more, onclick: () => go(offset + pageSize)}, 'Next'),
            h('input', {type: 'number', min: 1, value: offset + 1, ariaLabel: 'First item', onchange: jump}),
            muted(`to ${count(offset + shown)}`, total === undefined ? '' : ` of ${count(total)}`)), content];
    });
    go(place.offset);
    return box;
}

/** Pages through an array. `render` shows one page of it, and may take its time. */
export function pagedList(items, render, place) {
    return pager(async (offset) => {
        const page = items.slice(offset, offset + pageSize);
        return {content: await render(page), shown: page.length, more: offset + pageSize < items.length, total: items.length};
    }, place);
}

/** Makes a row of tabs over the chosen one's content. `views` maps each label to its loader. */
export function tabs(page, parameters, views) {
    const chosen = Object.hasOwn(views, parameters.tab) ? parameters.tab : Object.keys(views)[0];
    const tab = (label) => h('a', {href: href(page, {...parameters, tab: label}), ariaCurrent: label === chosen ? 'page' : null}, label);
    return [h('nav', {}, Object.keys(views).map(tab)), later(views[chosen])];
}
