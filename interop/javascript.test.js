// The official JavaScript wrapper against the server that YT_PROXY names.
const assert = require('node:assert/strict');
const {test} = require('node:test');
const yt = require('@ytsaurus/javascript-wrapper')();

yt.setup.setGlobalOption('proxy', process.env.YT_PROXY.replace('http://', ''));
yt.setup.setGlobalOption('secure', false);

const hasCode = (code) => {
    const search = (error) => error.code === code || (error.inner_errors ?? []).some(search);
    return search;
};

test('Cypress on v3', async () => {
    const id = JSON.parse(await yt.v3.create({path: '//tmp/js/doc', type: 'document', recursive: true}));
    await yt.v3.set({path: '//tmp/js/doc'}, {a: [1, 2]});
    assert.deepEqual(await yt.v3.get({path: `#${id}`}), {a: [1, 2]});
    assert.deepEqual(await yt.v3.list({path: '//tmp/js', attributes: ['type']}), [
        {$attributes: {type: 'document'}, $value: 'doc'},
    ]);
    await yt.v3.remove({path: '//tmp/js', recursive: true});
    await assert.rejects(yt.v3.get({path: '//tmp/js'}), hasCode(500));
});

test('v4 wraps its answers', async () => {
    assert.deepEqual(await yt.v4.exists({path: '//tmp'}), {value: true});
});

test('transactions', async () => {
    const transaction_id = await yt.v3.startTransaction({});
    await yt.v3.set({path: '//tmp/in_tx', transaction_id}, 1);
    assert.equal(await yt.v3.exists({path: '//tmp/in_tx'}), false);
    await yt.v3.commitTransaction({transaction_id});
    assert.equal(await yt.v3.get({path: '//tmp/in_tx'}), 1);
});

test('batches', async () => {
    const requests = ['//tmp/@type', '//absent'].map((path) => ({command: 'get', parameters: {path}}));
    const [found, missing] = await yt.v3.executeBatch({requests});
    assert.deepEqual(found, {output: 'map_node'});
    assert.ok(hasCode(500)(missing.error));
});

test('static tables', async () => {
    await yt.v3.create({path: '//tmp/static', type: 'table'});
    await yt.v3.writeTable({path: '//tmp/static'}, [{k: 1}, {k: 2}]);
    assert.equal(await yt.v3.get({path: '//tmp/static/@row_count'}), 2);
    const rows = await yt.v3.readTable({path: '//tmp/static'});
    assert.match(JSON.stringify(rows), /k.*1.*k.*2/);
});

test('dynamic tables', async () => {
    const path = '//tmp/dynamic';
    const schema = [{name: 'k', type: 'int64', sort_order: 'ascending'}, {name: 'v', type: 'string'}];
    await yt.v3.create({path, type: 'table', attributes: {dynamic: true, schema}});
    await yt.v3.mountTable({path});
    await yt.v3.insertRows({path}, [{k: 1, v: 'one'}, {k: 2, v: 'two'}]);
    const rows = await yt.v3.selectRows({query: `v from [${path}] where k = 2`});
    assert.match(JSON.stringify(rows), /"two/);
});
