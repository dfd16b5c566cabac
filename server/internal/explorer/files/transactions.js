// Live master transactions and their locks.

import * as api from './api.js';
import {fromBytes} from './values.js';
import {h, link, pagedList, state, table, time, valueCell} from './widgets.js';

const objectLink = (id) => (id && id !== '0-0-0-0' ? link(id, 'tree', {path: '#' + id, tab: 'Attributes'}) : '');

/** Shows locks, with the path of each one's node where it is known. */
export function locksTable(locks) {
    return table(locks, [
        ['Lock', (l) => objectLink(l.id)],
        ['Node', (l) => (l.path ? link(fromBytes(l.path), 'tree', {path: '#' + l.node_id}) : objectLink(l.node_id))],
        ['Mode', (l) => l.mode],
        ['Key', (l) => valueCell(l.child_key ?? (l.attribute_key && '@' + l.attribute_key))],
        ['State', (l) => state(l.state)],
        ['Transaction', (l) => objectLink(l.transaction_id)],
    ]);
}

async function withPaths(locks) {
    const requests = locks.map((l) => ({
        command: 'get',
        parameters: {path: `#${l.node_id}&/@path`, transaction_id: l.transaction_id, suppress_expiration_timeout_renewal: true},
    }));
    const {results} = await api.call('execute_batch', {requests});
    return locksTable(locks.map((l, i) => ({...l, path: results[i].output?.value})));
}

export async function transactionsPage() {
    const [transactions, locks] = await Promise.all([
        api.list('//sys/transactions', ['title', 'owner', 'parent_id', 'start_time', 'last_ping_time']),
        api.list('//sys/locks', ['id', 'node_id', 'mode', 'child_key', 'attribute_key', 'state', 'transaction_id']),
    ]);
    return [
        h('h1', {}, 'Transactions'),
        pagedList(transactions, (page) => table(page, [
            ['Transaction', (t) => objectLink(t.name)],
            ['Title', (t) => valueCell(t.title)],
            ['Owner', (t) => valueCell(t.owner)],
            ['Parent', (t) => objectLink(t.parent_id)],
            ['Started (UTC)', (t) => time(t.start_time)],
            ['Last ping', (t) => time(t.last_ping_time)],
        ])),
        h('h2', {}, 'Locks'),
        pagedList(locks, withPaths),
    ];
}
