// YSON values as they arrive in JSON. A YSON string is bytes, which JSON spells one character a byte.

/** A number, kept as its digits: a double cannot hold every int64. */
export class Numeric {
    constructor(digits) {
        this.digits = digits;
    }

    valueOf() {
        return Number(this.digits);
    }

    toString() {
        return this.digits;
    }
}

/** A value with attributes. */
export class Attributed {
    constructor(value, attributes) {
        this.value = value;
        this.attributes = attributes;
    }
}

const strictDecoder = new TextDecoder('utf-8', {fatal: true, ignoreBOM: true});
const hexEscape = (c) => '\\x' + c.charCodeAt(0).toString(16).padStart(2, '0');

/** Spells text as its UTF-8 bytes. */
export function toBytes(text) {
    return Array.from(new TextEncoder().encode(text), (b) => String.fromCharCode(b)).join('');
}

/** Reads bytes as UTF-8, or shows those outside ASCII as escapes if they are not. */
export function fromBytes(bytes) {
    if (!/[\x80-\xff]/.test(bytes)) return bytes;
    try {
        return strictDecoder.decode(Uint8Array.from(bytes, (c) => c.charCodeAt(0)));
    } catch {
        return bytes.replace(/[\x80-\xff]/g, hexEscape);
    }
}

/** Turns a key, in bytes, into a step of a path. */
export function escapeKey(bytes) {
    return bytes.replace(/[\\/@&*[{]/g, '\\$&').replace(/[^ -~]/g, hexEscape);
}

/** Turns a step of a path into text. */
export function stepText(step) {
    return fromBytes(toBytes(step).replace(/\\(?:x(..)|(.))/g, (_, hex, c) => c ?? String.fromCharCode(parseInt(hex, 16))));
}

/** Decodes JSON with annotated types. Strings and keys stay bytes. */
export function decode(json) {
    if (json === null || typeof json !== 'object') return json;
    if (Array.isArray(json)) return json.map(decode);
    if (!Object.hasOwn(json, '$value')) {
        return Object.fromEntries(Object.entries(json).map(([k, v]) => [k.replace(/^\$\$/, '$$'), decode(v)]));
    }
    const value = decodeScalar(json);
    return json.$attributes ? new Attributed(value, decode(json.$attributes)) : value;
}

function decodeScalar({$type, $value, $incomplete}) {
    if ($incomplete) return $value + toBytes('…');
    if ($type === 'boolean') return String($value) === 'true';
    return $type && $type !== 'string' ? new Numeric(String($value)) : decode($value);
}

/** Shows a value much as YSON text does; a string on its own goes unquoted. */
export function show(value, indent = null) {
    return typeof value === 'string' ? fromBytes(value) : yson(value, indent);
}

function yson(value, indent) {
    if (value === null || value === undefined) return '#';
    if (typeof value === 'string') return JSON.stringify(fromBytes(value));
    if (typeof value !== 'object' || value instanceof Numeric) return String(value);
    const inner = indent === null ? null : indent + '  ';
    const pairs = (map) => Object.entries(map).map(([k, v]) => `${fromBytes(k)}=${yson(v, inner)}`);
    if (value instanceof Attributed) return group('<', pairs(value.attributes), '>', indent) + yson(value.value, indent);
    return Array.isArray(value) ? group('[', value.map((v) => yson(v, inner)), ']', indent) : group('{', pairs(value), '}', indent);
}

function group(open, items, close, indent) {
    const line = items.join('; ');
    if (indent === null || line.length < 72) return open + line + close;
    return `${open}\n${items.map((item) => `${indent}  ${item};\n`).join('')}${indent}${close}`;
}
