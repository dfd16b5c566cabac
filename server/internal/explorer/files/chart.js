// A chart of one numeric column against another column.

import {Numeric, fromBytes, show} from './values.js';
import {columnsOf, h, muted} from './widgets.js';

const frame = {width: 1000, height: 320, left: 64, top: 28, right: 990, bottom: 292};
const maxLabel = 26; // characters, as many as a timestamp has
const characterWidth = 7;
const compact = new Intl.NumberFormat('en-US', {notation: 'compact', maximumSignificantDigits: 4});

function svg(tag, attributes, ...children) {
    const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
}

/** Returns round values that cover zero and every one of `values`. */
function ticksFor(values) {
    const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
    const rough = (high - low || 1) / 5;
    const step = [1, 2, 5, 10].map((m) => m * 10 ** Math.floor(Math.log10(rough))).find((s) => s >= rough);
    const first = Math.floor(low / step);
    return Array.from({length: Math.max(2, Math.ceil(high / step) - first + 1)}, (_, i) => (first + i) * step);
}

function shorten(label) {
    const characters = [...label];
    return characters.length > maxLabel ? characters.slice(0, maxLabel - 1).join('') + '…' : label;
}

/** Returns as many of the points' labels as fit side by side, evenly spread. */
function labels(points, slot) {
    const widest = Math.max(...points.map((p) => shorten(p.label).length + 2)) * characterWidth;
    const fits = (p) => p.x + widest / 2 <= frame.width + characterWidth && p.x - widest / 2 >= -characterWidth;
    return points.filter(fits).filter((_, i) => i % Math.ceil(widest / slot) === 0)
        .map((p) => svg('text', {x: p.x, y: frame.bottom + 18, 'text-anchor': 'middle'}, shorten(p.label)));
}

/** Draws the last numeric column as "bars" or a "line", against the first of the others. */
export function chart(rows, kind) {
    const columns = columnsOf(rows);
    const measure = columns.findLast((name) => rows.some((row) => row.get(name) instanceof Numeric));
    if (measure === undefined) return h('p', {}, muted('A chart needs a numeric column.'));
    const across = columns.find((name) => name !== measure);
    const labelOf = (row, i) => (across === undefined ? String(i + 1) : show(row.get(across)));
    const slot = (frame.right - frame.left) / rows.length;
    const all = rows.map((row, i) => ({x: frame.left + slot * (i + 0.5), label: labelOf(row, i), value: row.get(measure)}));
    const points = all.filter((p) => p.value instanceof Numeric && Number.isFinite(+p.value));
    const ticks = ticksFor(points.map((p) => +p.value));
    const y = (value) => frame.bottom - ((value - ticks[0]) / (ticks.at(-1) - ticks[0])) * (frame.bottom - frame.top);
    const bar = (p) => svg('rect', {x: p.x - slot * 0.35, width: slot * 0.7, y: y(Math.max(0, p.value)), height: Math.abs(y(p.value) - y(0))},
        svg('title', {}, `${p.label}: ${p.value}`));
    const title = `${fromBytes(measure)} by ${fromBytes(across ?? 'row')}`;
    return svg('svg', {class: 'chart', viewBox: `0 0 ${frame.width} ${frame.height}`, role: 'img', 'aria-label': title},
        svg('text', {x: frame.left, y: 14}, title),
        ...ticks.flatMap((tick) => [
            svg('line', {x1: frame.left, x2: frame.right, y1: y(tick), y2: y(tick)}),
            svg('text', {x: frame.left - 8, y: y(tick) + 4, 'text-anchor': 'end'}, compact.format(tick)),
        ]),
        ...(kind === 'bars' ? points.map(bar) : [svg('polyline', {points: points.map((p) => `${p.x},${y(p.value)}`).join(' ')})]),
        ...labels(all, slot));
}
