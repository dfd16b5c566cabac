// Read-only SQL, shown as a table or a chart.

import * as api from './api.js';
import {chart} from './chart.js';
import {toBytes} from './values.js';
import {counted, fill, h, href, muted, pagedList, rowsTable} from './widgets.js';

const maxRows = 1000;

export function queryPage(parameters) {
    const result = h('div', {});
    const editor = h('textarea', {
        rows: 5,
        value: parameters.sql ?? '',
        spellcheck: false,
        ariaLabel: 'SQL',
        placeholder: 'SELECT city, count(*) AS n FROM [//home/people] GROUP BY city',
    });
    editor.addEventListener('keydown', (event) => {
        if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) run();
    });
    // A link only fills the editor: following one must not start a costly query.
    function run() {
        api.leavePage();
        history.replaceState(null, '', href('query', {sql: editor.value}));
        result.replaceChildren(muted('Running…'));
        fill(result, () => execute(editor.value));
    }
    const bar = h('div', {className: 'bar'}, h('button', {className: 'primary', onclick: run}, 'Run'), muted('Ctrl+Enter. Queries here only read.'));
    return [h('h1', {}, 'Query'), editor, bar, result];
}

async function execute(sql) {
    const start = performance.now();
    const {rows, more} = await api.rows('execute_sql', {query: toBytes(sql), read_only: true}, maxRows);
    const took = `${more ? 'The first ' : ''}${counted(rows.length, 'row')} in ${Math.round(performance.now() - start)} ms`;
    const views = {Table: () => pagedList(rows, rowsTable), Bars: () => chart(rows, 'bars'), Line: () => chart(rows, 'line')};
    const box = h('div', {}, views.Table());
    const choose = (event) => box.replaceChildren(views[event.target.value]());
    return [h('div', {className: 'bar'}, h('select', {ariaLabel: 'View', onchange: choose}, Object.keys(views).map((v) => h('option', {}, v))), muted(took)), box];
}
