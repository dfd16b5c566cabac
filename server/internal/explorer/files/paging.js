// Long lists, a page at a time. The place in a list is a parameter of the address.

import {current, remember} from './address.js';
import {count, fill, h, muted} from './widgets.js';

export const pageSize = 100;
const pastAnyEnd = 1e15;

/** Turns a position as typed, which counts from 1, into an offset. */
const offsetOf = (text) => Math.min(pastAnyEnd, Math.max(0, Math.trunc(Number(text)) - 1 || 0));

/** Loads a page, or the last one if the offset is known to be past the end. */
async function loadWithin(load, offset) {
    const page = await load(offset);
    if (offset === 0 || page.total === undefined || offset < page.total) return {...page, offset};
    const last = Math.max(0, page.total - pageSize);
    return {...await load(last), offset: last};
}

function controls({offset, shown, more, total}, go, lastLabel) {
    const button = (label, to, disabled) => h('button', {name: label, disabled, onclick: () => go(to)}, label);
    const jump = (event) => go(offsetOf(event.target.value));
    return h('div', {className: 'bar'},
        button('Previous', Math.max(0, offset - pageSize), offset === 0),
        button('Next', offset + pageSize, !more),
        total !== undefined && button(lastLabel, pastAnyEnd, false),
        h('input', {name: 'first', type: 'number', min: 1, value: offset + 1, ariaLabel: 'First item', onchange: jump}),
        shown > 0 && muted(`to ${count(offset + shown)}`, total === undefined ? '' : ` of ${count(total)}`));
}

/**
 * Pages through items. `load(offset)` gives {content, shown, more}, and `total` if it is known.
 * `key` is the parameter of the address that holds the place.
 */
export async function pager(load, {key = 'from', lastLabel = 'Last'} = {}) {
    const box = h('div', {});
    const go = (asked) => fill(box, async (isLatest) => {
        const page = await loadWithin(load, asked);
        if (box.isConnected && isLatest()) remember({[key]: page.offset > 0 ? page.offset + 1 : undefined});
        return [(page.offset > 0 || page.more) && controls(page, go, lastLabel), page.content];
    });
    await go(offsetOf(current().parameters[key]));
    return box;
}

/** Pages through an array. `render` shows one page of it, and may take its time. */
export function pagedList(items, render, options) {
    return pager(async (offset) => {
        const page = items.slice(offset, offset + pageSize);
        return {content: await render(page), shown: page.length, more: offset + pageSize < items.length, total: items.length};
    }, options);
}
