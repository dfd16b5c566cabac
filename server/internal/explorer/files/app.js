// Shows the page that the address names after its "#".

import * as api from './api.js';
import {catalogPage} from './catalog.js';
import {operationsPage} from './operations.js';
import {queryPage} from './query.js';
import {transactionsPage} from './transactions.js';
import {treePage} from './tree.js';
import {fill} from './widgets.js';

const pages = {tree: treePage, query: queryPage, transactions: transactionsPage, operations: operationsPage, catalog: catalogPage};

function navigate() {
    const [asked, query] = location.hash.slice(1).split(/\?(.*)/s);
    const name = Object.hasOwn(pages, asked) ? asked : 'tree';
    for (const a of document.querySelectorAll('header a')) a.ariaCurrent = a.hash === '#' + name ? 'page' : null;
    api.leavePage();
    fill(document.querySelector('main'), () => pages[name](Object.fromEntries(new URLSearchParams(query))));
}

// A browser offers its password only beneath a path that has asked for it. The API never asks; "/" does.
await fetch(location.origin + '/', {method: 'HEAD'});

addEventListener('hashchange', navigate);
navigate();
fill(document.querySelector('#user'), async () => (await api.rest('/auth/whoami')).login);
