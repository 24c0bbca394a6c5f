// A language server for plain words, which the tests configure as one that Farhand does not know. It publishes its
// diagnostics, as many servers do. A file in the project named "crash", "indexing" or "silent" makes it so.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createMessageConnection } from 'vscode-jsonrpc/node';

const rpc = createMessageConnection(process.stdin, process.stdout);
const texts = new Map();
let indexed = false;
let options;

// Its process id means nothing outside the sandbox.
process.title = `words-${Math.random().toString(36).slice(2, 10)}`;
if (process.env.STARTS) appendFileSync(process.env.STARTS, `${process.title}\n`);

const find = (uri, word) =>
  texts
    .get(uri)
    .split('\n')
    .flatMap((text, line) =>
      [...text.matchAll(word)].map(({ 0: found, index }) => ({
        start: { line, character: index },
        end: { line, character: index + found.length },
      })),
    );

function take({ uri, version }, text) {
  texts.set(uri, text);
  const diagnostics = find(uri, /wrong/g).map((range) => ({ range, message: 'A wrong word' }));
  if (!existsSync('silent')) rpc.sendNotification('textDocument/publishDiagnostics', { uri, version, diagnostics });
}

function attempt(work) {
  try {
    return work() ?? 'done';
  } catch (error) {
    return error.code;
  }
}

rpc.onRequest('initialize', ({ initializationOptions }) => {
  options = initializationOptions;
  return { capabilities: {} };
});
rpc.onNotification('initialized', async () => {
  const progress = (kind) => rpc.sendNotification('$/progress', { token: 1, value: { kind, title: 'Indexing' } });
  await progress('begin');
  while (existsSync('indexing')) await new Promise((resolve) => setTimeout(resolve, 20));
  indexed = true;
  await progress('end');
});
rpc.onNotification('textDocument/didOpen', ({ textDocument }) => take(textDocument, textDocument.text));
rpc.onNotification('textDocument/didChange', (change) => take(change.textDocument, change.contentChanges[0].text));
rpc.onRequest('textDocument/references', ({ textDocument: { uri } }) => {
  if (existsSync('crash')) process.stderr.write('Out of words\n', () => process.exit(3));
  if (existsSync('crash')) return new Promise(() => {});
  return indexed ? find(uri, /apple/g).map((range) => ({ uri, range })) : [];
});
// Tells what the server was given, and what it can reach.
rpc.onRequest('textDocument/hover', async () => ({
  contents: JSON.stringify({
    options,
    settings: await rpc.sendRequest('workspace/configuration', { items: [{ section: 'words.spelling' }] }),
    key: process.env.FARHAND_KEY ?? null,
    secret: attempt(() => readFileSync('.env', 'utf8')),
    write: attempt(() => writeFileSync('written', '')),
  }),
}));
// Renames "apple" in the file that is asked about, with a side effect that the new name chooses.
rpc.onRequest('textDocument/rename', ({ textDocument: { uri }, newName }) => {
  const edits = find(uri, /apple/g).map((range) => ({ range, newText: newName }));
  if (newName === 'meanwhile') writeFileSync('new.words', 'apple\n');
  const other = { outside: '../elsewhere.words', secret: '.env', locked: 'locked.words' }[newName];
  return { changes: { [uri]: edits, ...(other && { [new URL(other, uri).href]: edits.slice(0, 1) }) } };
});
rpc.onClose(() => process.exit());
rpc.listen();
