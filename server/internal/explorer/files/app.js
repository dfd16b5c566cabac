// Shows the page that the address names.

import {adoptClientLink, current} from './address.js';
import * as api from './api.js';
import {catalogPage} from './catalog.js';
import {operationsPage} from './operations.js';
import {queryPage} from './query.js';
import {storagePage} from './storage.js';
import {trackerPage} from './tracker.js';
import {transactionsPage} from './transactions.js';
import {treePage} from './tree.js';
import {fill} from './widgets.js';

const pages = {
    tree: treePage,
    query: queryPage,
    tracker: trackerPage,
    transactions: transactionsPage,
    operations: operationsPage,
    catalog: catalogPage,
    storage: storagePage,
};

async function navigate() {
    const {page, parameters} = current();
    const name = Object.hasOwn(pages, page) ? page : 'tree';
    for (const a of document.querySelectorAll('header a')) a.ariaCurrent = a.hash === '#' + name ? 'page' : null;
    api.leavePage();
    await fill(document.querySelector('main'), () => pages[name](parameters));
    const heading = document.querySelector('h1') ?? document.querySelector('header [aria-current]');
    document.title = `${heading.textContent} · miniyt`;
}

// A browser offers its password only beneath a path that has asked for it. The API never asks; "/" does.
await fetch(location.origin + '/', {method: 'HEAD'});

adoptClientLink();
addEventListener('hashchange', navigate);
navigate();
fill(document.querySelector('#user'), async () => (await api.rest('/auth/whoami')).login);
