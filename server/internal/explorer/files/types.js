// Gives the values of rows the meaning that their columns' types have, in the text that `miniyt query` prints.

import {Attributed, Numeric, Spelt} from './values.js';

const second = 1_000_000n;
const day = 86_400n * second;

const pad = (n, width = 2) => String(n).padStart(width, '0');
const abs = (n) => (n < 0 ? -n : n);
const floorDiv = (n, by) => n / by - (n % by < 0n ? 1n : 0n);

function dateText(days) {
    const date = new Date(Number(days) * 86_400_000);
    const year = date.getUTCFullYear();
    return `${year < 0 ? '-' : ''}${pad(abs(year), 4)}-${pad(date.getUTCMonth() + 1)}-${pad(date.getUTCDate())}`;
}

function clockText(micros) {
    const seconds = micros / second;
    const fraction = ('.' + pad(micros % second, 6)).replace(/\.?0*$/, '');
    return `${pad(seconds / 3600n)}:${pad((seconds / 60n) % 60n)}:${pad(seconds % 60n)}${fraction}`;
}

function momentText(micros) {
    const days = floorDiv(micros, day);
    return `${dateText(days)} ${clockText(micros - days * day)}`;
}

function intervalText(micros) {
    const [days, rest] = [micros / day, micros % day];
    const parts = [];
    if (days !== 0n) parts.push(`${days} ${abs(days) === 1n ? 'day' : 'days'}`);
    if (rest !== 0n || days === 0n) parts.push((rest < 0n ? '-' : '') + clockText(abs(rest)));
    return parts.join(' ');
}

const secondsText = (seconds) => momentText(seconds * second);
const spellings = new Map(Object.entries({
    date: dateText, date32: dateText,
    datetime: secondsText, datetime64: secondsText,
    timestamp: momentText, timestamp64: momentText,
    interval: intervalText, interval64: intervalText,
}));

/** Returns the columns of a schema, which may have attributes. */
export const columnsIn = (schema) => (schema instanceof Attributed ? schema.value : schema ?? []);

/** Spells a type_v3, as in "list<decimal(10,2)>". */
export function typeText(type) {
    if (typeof type === 'string') return type;
    if (type.type_name === 'decimal') return `decimal(${type.precision},${type.scale})`;
    const member = (m) => (m.name === undefined ? '' : `${m.name}: `) + typeText(m.type);
    const parts = (type.members ?? type.elements)?.map(member) ?? [type.key, type.value, type.item].filter(Boolean).map(typeText);
    if (type.tag !== undefined) parts.push(type.tag);
    return parts.length > 0 ? `${type.type_name}<${parts.join(', ')}>` : type.type_name;
}

/** Spells the values of a row, which is a Map, and puts the declared columns first, in their order. */
export function typedRow(row, columns) {
    const declared = columns.filter((c) => row.has(c.name)).map((c) => [c.name, typed(row.get(c.name), c.type_v3 ?? c.type)]);
    return new Map([...declared, ...row, ...declared]);
}

function typed(value, type) {
    if (value === null || type === undefined) return value;
    const name = type.type_name ?? type;
    if (spellings.has(name) && value instanceof Numeric) return new Spelt(spellings.get(name)(BigInt(value.digits)));
    if (name === 'decimal' && typeof value === 'string') return new Numeric(value);
    if (name === 'tagged') return typed(value, type.item);
    // An optional of an optional is a list of one item.
    if (name === 'optional') return type.item.type_name === 'optional' ? [typed(value[0], type.item)] : typed(value, type.item);
    if (name === 'struct' && value instanceof Map) return new Map([...value].map(([key, v]) => [key, typed(v, memberOf(type, key))]));
    if (name === 'dict' && value instanceof Map) return new Map([...value].map(([key, v]) => [key, typed(v, type.value)]));
    return Array.isArray(value) ? value.map((item, i) => typedItem(item, i, value, type)) : value;
}

const memberOf = (type, name) => type.members.find((member) => member.name === name)?.type;

function typedItem(item, i, list, type) {
    switch (type.type_name) {
    case 'list':
        return typed(item, type.item);
    case 'dict':
        return [typed(item[0], type.key), typed(item[1], type.value)];
    case 'tuple':
    case 'struct':
        return typed(item, (type.elements ?? type.members)[i]?.type);
    case 'variant':
        return i === 0 ? item : typed(item, typeof list[0] === 'string' ? memberOf(type, list[0]) : (type.elements ?? type.members)[list[0]]?.type);
    default:
        return item;
    }
}
