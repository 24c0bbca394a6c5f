import { beforeAll, describe, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { folder, repository, writeFiles } from '../../support/folders.js';
import { share } from '../../support/product.js';

const numbered = (count, line) => Array.from({ length: count }, (_, at) => line(at + 1));
const ODD_NAMES = ['odd/--files', 'odd/-n', 'odd/a:1:2:b', 'odd/line\nbreak', 'odd/né b.txt', 'odd/q"uote', 'odd/😀'];

let root;
let caller;

const search = async (query) => caller.ok('search_project_text', query);
const lines = async (query) => (await search(query)).matches.map(({ path, line }) => `${path}:${line}`);
const paths = async (query) => (await search(query)).matches.map(({ path }) => path);

beforeAll(async () => {
  const outside = folder({ 'secret.txt': 'OUTSIDE\n', ripgreprc: '--follow\n--invert-match\n' });
  root = repository({
    '.gitignore': 'gen/\n*.log\n/src/deep/built.ts\n',
    '.ignore': 'src/\n',
    '.rgignore': 'src/\n',
    '.github/ci.yml': 'run: DOTTED\n',
    'src/a.ts': 'const shared = 1;\nshared(a.b);\n',
    'src/b.js': 'Shared\nshared\n',
    'src/deep/c.ts': 'shared\n',
    'app/(shop)/page.tsx': 'routed\n',
    'context.txt': numbered(20, (n) => ([5, 7, 15].includes(n) ? `hit ${n}\n` : `line ${n}\n`)).join(''),
    'text/crlf.txt': 'one\r\nanchored\r\nthree\r\n',
    'text/bom.txt': '\ufeffanchored\n',
    'text/utf16le.txt': Buffer.from('\ufeffanchored\r\n姓名\r\n', 'utf16le'),
    'text/utf16be.txt': Buffer.from('\ufeffanchored', 'utf16le').swap16(),
    'text/latin1.txt': Buffer.from('gr\xfc\xdf LATIN\n', 'latin1'),
    'accents/composed.txt': 'un caf\u00e9 한글\n',
    'accents/de\u0301compose\u0301.txt': 'un caf\u00e9 한글\n'.normalize('NFD'),
    'flags.txt': '--version\n',
    'binary/early.bin': 'BINARY\0',
    'binary/late.bin': `BINARY\n${'x\n'.repeat(100_000)}\0`,
    'binary/text.txt': 'BINARY\n',
    ...Object.fromEntries(ODD_NAMES.map((name) => [name, 'ODD\n'])),
  });
  writeFiles(root, {
    'gen/a.py': 'GENERATED shared\n',
    'src/debug.log': 'shared\n',
    'src/deep/built.ts': 'shared\n',
    'node_modules/dep/index.js': 'GENERATED\n',
    '.git/note': 'DOTTED\n',
    'nested/.git/note': 'DOTTED\n',
    ...Object.fromEntries(['.env', 'up/.ENV', 'a.pem', 'gen/.env', '.ssh/config'].map((n) => [n, 'KEY=hunter2\n'])),
    '.env.example': 'KEY=\n',
    'tokens/lexer.txt': 'KEY=word\n',
    'min.js': `${'é'.repeat(2_000_000)}NEEDLE${'ü'.repeat(2_000_000)}`,
    ...Object.fromEntries(numbered(300, (n) => [`many/${n % 7}/${n}.txt`, `MANY ${'.'.repeat(200)}\nMANY\n`])),
  });
  symlinkSync(outside, join(root, 'out'));
  symlinkSync(join(outside, 'secret.txt'), join(root, 'out.txt'));
  symlinkSync('.env', join(root, 'innocent.txt'));
  symlinkSync('src/deep', join(root, 'shortcut'));
  caller = (await share(root, { env: { RIPGREP_CONFIG_PATH: join(outside, 'ripgreprc') } })).inProject;
});

describe('modes', () => {
  test('matches come in path order, whatever ripgrep is configured to do', async () => {
    expect((await search({ pattern: 'shared' })).matches).toEqual([
      { path: 'src/a.ts', line: 1, preview: 'const shared = 1;' },
      { path: 'src/a.ts', line: 2, preview: 'shared(a.b);' },
      { path: 'src/b.js', line: 2, preview: 'shared' },
      { path: 'src/deep/c.ts', line: 1, preview: 'shared' },
    ]);
  });

  test('files and counts', async () => {
    expect((await search({ pattern: 'shared', result_mode: 'files_with_matches' })).files).toEqual([
      { path: 'src/a.ts' },
      { path: 'src/b.js' },
      { path: 'src/deep/c.ts' },
    ]);
    expect(await search({ pattern: 'shared', result_mode: 'count', limit: 1 })).toMatchObject({
      files: [{ path: 'src/a.ts', match_count: 2 }],
      total_files: 3,
      total_matches: 4,
      truncated: true,
    });
  });

  test('literal text, letter case and look-around', async () => {
    expect(await lines({ pattern: 'shared(a.', pattern_mode: 'literal' })).toEqual(['src/a.ts:2']);
    expect(await lines({ pattern: 'SHARED', ignore_case: true, path: 'src/b.js' })).toEqual([
      'src/b.js:1',
      'src/b.js:2',
    ]);
    expect(await lines({ pattern: '(?<=const )shared' })).toEqual(['src/a.ts:1']);
  });

  test('the context of neighbouring matches is merged', async () => {
    const { context } = await search({ pattern: '^hit', context_before: 2, context_after: 1 });
    expect(context).toBe(
      'context.txt\n3-line 3\n4-line 4\n5:hit 5\n6-line 6\n7:hit 7\n8-line 8\n--\n13-line 13\n14-line 14\n15:hit 15\n16-line 16',
    );
  });
});

describe('as a model reads it', () => {
  const text = (...queries) => caller.text('search_project_texts', { queries });
  const fenced = (...shown) => ['```matches', ...shown, '```'].join('\n');

  test('a hit is its line exactly, alone or among others', async () => {
    writeFiles(root, { 'exact/a.py': '\t  if a | b:  \r\n"WORD"\r\n' });
    expect(await text({ pattern: 'if a', path: 'exact' })).toBe(fenced('exact/a.py', '1:\t  if a | b:  '));
    expect(await text({ pattern: '.', path: 'exact' })).toBe(fenced('exact/a.py', '1:\t  if a | b:  ', '2:"WORD"'));
  });

  test('with context, no line comes twice', async () => {
    const query = { pattern: '^hit', path: 'context.txt', context_before: 1, context_after: 1 };
    const shown = ['4-line 4', '5:hit 5', '6-line 6', '7:hit 7', '8-line 8', '--', '14-line 14', '15:hit 15'];
    const expected = fenced('context.txt', ...shown, '16-line 16');
    expect([await text(query), await caller.text('search_project_text', query)]).toEqual([expected, expected]);
  });

  test('each of several queries has its own place', async () => {
    const queries = [
      { include_globs: ['*.ts'] },
      { pattern: 'absent', path: 'app' },
      { pattern: 'routed', path: 'app' },
    ];
    expect((await text(...queries)).split('\n')).toEqual([
      'query_0: files=[src/a.ts,src/deep/c.ts]',
      'query_1: matches=none',
      'query_2:',
      ...fenced('app/(shop)/page.tsx', '1:routed').split('\n'),
    ]);
  });
});

describe('across lines', () => {
  const BODY = 'def f(\n    x,\n):\n    pass\n\ndef g(\n    y,\n):\n';
  const spans = async (query) =>
    (await search({ path: 'spans', ...query })).matches.map(
      ({ path, line, end_line }) => `${path}:${line}-${end_line}`,
    );

  beforeAll(() => writeFiles(root, { 'spans/lf.py': BODY, 'spans/windows.py': BODY.replaceAll('\n', '\r\n') }));

  test.each([
    { pattern: 'f\\(\\n\\s+x' },
    { pattern: 'f\\(\\r?\\n.*x' },
    { pattern: 'f\\([\\s\\S]*?x' },
    { pattern: 'f\\([ \\n]+x' },
    { pattern: '(?s)f\\(.*?x' },
    { pattern: '(?<= )f\\(\\n +x' },
    { pattern: 'f\\(.*?x', multiline: true },
    { pattern: 'f(\n    x', pattern_mode: 'literal' },
    { pattern: 'f(\r\n    x', pattern_mode: 'literal' },
  ])('%j matches with either line ending', async (query) => {
    expect(await spans(query)).toEqual(['spans/lf.py:1-2', 'spans/windows.py:1-2']);
  });

  test.each(['f\\(\\s+x', 'f\\([^\\n]*x', 'f\\(.*x'])('%s stays on its line', async (pattern) => {
    expect(await spans({ pattern })).toEqual([]);
  });

  test('pages count matches and not lines, and context surrounds the whole match', async () => {
    const query = { pattern: 'def.*\\n.*,', path: 'spans/windows.py', limit: 1, context_after: 1 };
    expect(await search(query)).toMatchObject({
      matches: [{ line: 1, end_line: 2, preview: 'def f(\n    x,' }],
      context: 'spans/windows.py\n1:def f(\n2:    x,\n3-):',
      next_offset: 1,
    });
    expect((await search({ ...query, offset: 1 })).context).toBe('spans/windows.py\n6:def g(\n7:    y,\n8-):');
  });

  test('a long match is cut, and a line after a long one is whole', async () => {
    writeFiles(root, { 'long.txt': `${'-'.repeat(9000)}OPEN\n${numbered(99, (n) => `row ${n}\n`).join('')}SHUT\n` });
    const query = { pattern: 'OPEN.*SHUT', multiline: true, path: 'long.txt' };
    expect((await search(query)).matches).toMatchObject([{ line: 1, end_line: 101, cut: true }]);
    expect(await caller.text('search_project_text', query)).toMatch(
      /OPEN\[cut]\n2:row 1\n[^]*\n30:row 29\n\[cut] to line 101\n/,
    );
  });

  test('a file too large to hold is named', async () => {
    writeFiles(root, { 'huge/a.txt': Buffer.alloc(33 * 2 ** 20, 'a\n') });
    const query = { pattern: 'a\\na', path: 'huge', include_globs: ['*.txt'] };
    expect((await search(query)).note).toBe('Incomplete: could not search huge/a.txt.');
    expect((await caller.fails('search_project_text', { ...query, path: 'huge/a.txt' })).error_kind).toBe('too_large');
    rmSync(join(root, 'huge'), { recursive: true });
  });
});

describe('files by glob', () => {
  const found = async (query) => (await search(query)).files.map(({ path }) => path);

  test.each([
    [{ include_globs: ['src/**/*.ts'] }, ['src/a.ts', 'src/deep/c.ts']],
    [{ include_globs: ['*.bin'] }, ['binary/early.bin', 'binary/late.bin']],
    [{ include_globs: ['*.TS'], exclude_globs: ['DEEP'], ignore_case: true }, ['src/a.ts']],
    [{ path: 'src', exclude_globs: ['*.ts'] }, ['src/b.js']],
    [{ include_globs: ['*.log'], include_ignored: true }, ['src/debug.log']],
    [{ include_globs: ['.env*', '*.pem', 'note', 'out*'], include_ignored: true }, ['.env.example']],
  ])('%j', async (query, expected) => {
    expect(await found(query)).toEqual(expected);
  });

  test('pages visit every file once, and say how many there are', async () => {
    const first = await search({ include_globs: ['many/**'], limit: 200 });
    expect(first).toMatchObject({ total_files: 300, truncated: true });
    const { items } = await caller.ok(first.suggested_call.tool, first.suggested_call.arguments);
    expect(new Set([...first.files, ...items[0].output.files].map(({ path }) => path)).size).toBe(300);
  });

  test.each(['**/*.js', 'src/**/*.js'])(
    'the glob %s given as a pattern gets the call that finds it',
    async (pattern) => {
      const { suggested_call } = await caller.ok('search_project_texts', { queries: [{ pattern, path: 'src' }] });
      const { items } = await caller.ok(suggested_call.tool, suggested_call.arguments);
      expect(items[0].output.files).toEqual([{ path: 'src/b.js' }]);
    },
  );
});

describe('what is searched', () => {
  test('dot-folders are, and .git is not', async () => {
    expect(await paths({ pattern: 'DOTTED' })).toEqual(['.github/ci.yml']);
    expect(await paths({ pattern: 'DOTTED', include_ignored: true, include_globs: ['**'] })).toEqual([
      '.github/ci.yml',
    ]);
  });

  test('an empty result names what was ignored, and offers the call that searches it', async () => {
    const { matches, note, suggested_call } = await search({ pattern: 'GENERATED' });
    expect(matches).toEqual([]);
    expect(note).toMatch(/not searched: gen, node_modules, src\/debug\.log/);
    const { items } = await caller.ok(suggested_call.tool, suggested_call.arguments);
    expect(items[0].output.matches.map(({ path }) => path)).toEqual(['gen/a.py', 'node_modules/dep/index.js']);
  });

  test('an ignored folder is searched when it is named', async () => {
    expect(await paths({ pattern: 'GENERATED', path: 'gen' })).toEqual(['gen/a.py']);
    expect(await paths({ pattern: 'GENERATED', path: 'node_modules/dep' })).toEqual(['node_modules/dep/index.js']);
  });

  test("the root's ignore rules hold in a subfolder", async () => {
    expect(await paths({ pattern: 'shared', path: 'src/deep' })).toEqual(['src/deep/c.ts']);
  });

  test.each([
    [{ include_globs: ['*.js'] }, ['src/b.js']],
    [{ include_globs: ['src/*.{ts,js}'] }, ['src/a.ts', 'src/b.js']],
    [{ include_globs: ['{src/deep/*.ts,*.js}'] }, ['src/deep/c.ts']],
    [{ include_globs: ['./src/deep/'] }, ['src/deep/c.ts']],
    [{ include_globs: ['src/deep', 'b.js'] }, ['src/b.js', 'src/deep/c.ts']],
    [{ include_globs: ['deep'] }, ['src/deep/c.ts']],
    [{ include_globs: ['app/(shop)/**'] }, ['app/(shop)/page.tsx']],
    [{ include_globs: ['*.ts', '!deep'] }, ['src/a.ts']],
    [{ exclude_globs: ['*.ts', 'app/**'] }, ['src/b.js']],
    [{ include_globs: ['*.log', '*.py', 'gen/**', '**/built.ts'] }, []],
  ])('globs %j narrow a search and never widen it', async (globs, expected) => {
    const { files } = await search({ pattern: 'shared|routed', result_mode: 'files_with_matches', ...globs });
    expect(files.map(({ path }) => path)).toEqual(expected);
  });

  test('brackets in a glob fit themselves too, whether it includes or excludes', async () => {
    writeFiles(root, { 'pages/[id]/a.tsx': 'slug\n', 'pages/[id].test.tsx': 'slug\n', 'pages/b.tsx': 'slug\n' });
    const found = async (globs) =>
      (await search({ pattern: 'slug', result_mode: 'files_with_matches', ...globs })).files.map(({ path }) => path);
    expect(await found({ exclude_globs: ['pages/[id]/**', '[id]*.tsx'] })).toEqual(['pages/b.tsx']);
    expect(await found({ include_globs: ['[id]*.tsx'] })).toEqual(['pages/[id].test.tsx']);
  });

  test('globs that fit no file are named as the cause', async () => {
    expect((await search({ pattern: 'shared', include_globs: ['deep/*.ts'] })).note).toMatch(/fits include_globs/);
    expect((await search({ pattern: 'absent', include_globs: ['*.ts'] })).note).not.toMatch(/include_globs/);
  });

  test.each(['matches', 'files_with_matches', 'count'])('secrets leave no trace in %s mode', async (result_mode) => {
    const widest = { result_mode, include_ignored: true };
    const found = await search({ pattern: 'KEY=', ...widest });
    expect((found.matches ?? found.files).map(({ path }) => path)).toEqual(['.env.example', 'tokens/lexer.txt']);
    const guess = (pattern) => search({ pattern, include_globs: ['.env', '*.pem', '.ssh/*'], ...widest });
    expect(await guess('hunter2')).toEqual(await guess('hunter3'));
  });

  test.each([
    ['.env', 'sensitive_path'],
    ['up/.ENV', 'sensitive_path'],
    ['innocent.txt', 'sensitive_path'],
    ['.git', 'sensitive_path'],
    ['out', 'invalid_path'],
    ['out.txt', 'invalid_path'],
    ['..', 'invalid_path'],
    ['nowhere', 'not_found'],
  ])('the path %s is refused', async (path, kind) => {
    expect((await caller.fails('search_project_text', { pattern: '.', path })).error_kind).toBe(kind);
  });

  test('links are not followed, unless one inside the project is named', async () => {
    expect(await paths({ pattern: 'OUTSIDE|hunter2', include_ignored: true })).toEqual([]);
    expect(await paths({ pattern: 'shared', path: 'shortcut' })).toEqual(['src/deep/c.ts']);
  });

  test('binary files do not garble their neighbours', async () => {
    expect(await paths({ pattern: 'BINARY', path: 'binary', offset: 1 })).toEqual(['binary/text.txt']);
    expect((await search({ pattern: 'BINARY', path: 'binary/early.bin' })).note).toMatch(/matches, but it is binary/);
  });
});

describe('text as people save it', () => {
  test('CRLF, a BOM and UTF-16 match as clean text does', async () => {
    expect((await search({ pattern: '^anchored$' })).matches).toEqual([
      { path: 'text/bom.txt', line: 1, preview: 'anchored' },
      { path: 'text/crlf.txt', line: 2, preview: 'anchored' },
      { path: 'text/utf16be.txt', line: 1, preview: 'anchored' },
      { path: 'text/utf16le.txt', line: 1, preview: 'anchored' },
    ]);
    expect(await lines({ pattern: '姓名' })).toEqual(['text/utf16le.txt:2']);
    expect(await lines({ pattern: '(?<=anchor)ed$', path: 'text/crlf.txt' })).toEqual(['text/crlf.txt:2']);
    expect((await search({ pattern: 'LATIN' })).matches[0].preview).toMatch(/^gr.+ LATIN$/);
    expect(await search({ pattern: 'grüß' })).toMatchObject({ matches: [], note: expect.stringContaining('Latin-1') });
  });

  test.each(['café ', 'caf[èé] ', 'café+ ', '한글'])('%s matches in either Unicode form', async (pattern) => {
    for (const form of ['NFC', 'NFD']) expect(await paths({ pattern: pattern.normalize(form) })).toHaveLength(2);
  });

  test('a glob or a path matches a name in either form', async () => {
    expect(await paths({ pattern: 'un', include_globs: ['d\u00e9*'] })).toHaveLength(1);
    expect(await paths({ pattern: 'un', path: 'accents/d\u00e9compos\u00e9.txt' })).toHaveLength(1);
  });

  test('any file name comes back as it is, and nothing is read as a flag', async () => {
    expect(await paths({ pattern: 'ODD' })).toEqual(ODD_NAMES);
    expect(await paths({ pattern: 'ODD', path: 'odd', offset: 1 })).toEqual(ODD_NAMES.slice(1));
    for (const path of ODD_NAMES) expect(await paths({ pattern: 'ODD', path })).toEqual([path]);
    expect(await paths({ pattern: '--version' })).toEqual(['flags.txt']);
    writeFiles(root, { '-': 'DASH\n', '--help': 'DASH\n' });
    for (const path of ['-', '--help']) expect(await paths({ pattern: 'DASH', path })).toEqual([path]);
  });

  test('a minified file gives a window around the match', async () => {
    expect((await search({ pattern: 'NEEDLE' })).matches).toMatchObject([
      { preview: expect.stringMatching(/^…é{40}NEEDLEü{77}…$/), cut: true },
    ]);
    expect(await caller.text('search_project_text', { pattern: 'NEEDLE' })).toMatch(/\n1:…é+NEEDLEü+…\[cut]\n/);
  });
});

describe('limits', () => {
  test('a page is the same whether the hits are few enough to sort or not', async () => {
    const paths = Array.from({ length: 30 }, (_, at) => `pages/${at % 4}/${at}.txt`);
    writeFiles(root, Object.fromEntries(paths.map((path) => [path, 'before\nPAGED\nafter\n'])));
    const first = async (limit) => (await search({ pattern: 'PAGED', path: 'pages', limit })).matches.slice(0, 2);
    const expected = ['pages/0/0.txt', 'pages/0/12.txt'];
    for (const limit of [2, 5, 50]) expect((await first(limit)).map(({ path }) => path)).toEqual(expected);
  });

  test('a small limit gives the same first hits every time', async () => {
    for (let round = 0; round < 3; round++) {
      const page = await search({ pattern: 'MANY', limit: 3, result_mode: 'files_with_matches' });
      expect(page).toMatchObject({ truncated: true, truncation_reason: 'limit', next_offset: 3 });
      expect(page.files.map(({ path }) => path)).toEqual(['many/0/105.txt', 'many/0/112.txt', 'many/0/119.txt']);
    }
  });

  test('continuations visit every match once, each within the budget', async () => {
    const seen = [];
    let next = { queries: [{ pattern: 'MANY', limit: 9999 }] };
    while (next) {
      const output = await caller.ok('search_project_texts', next);
      expect(Buffer.byteLength(JSON.stringify(output))).toBeLessThanOrEqual(24 * 1024);
      seen.push(...output.items[0].output.matches.map(({ path, line }) => `${path}:${line}`));
      next = output.suggested_call?.arguments;
    }
    expect(seen).toHaveLength(600);
    expect(new Set(seen).size).toBe(600);
  });

  test('a large result does not crowd out a small one, and a bad query fails alone', async () => {
    const queries = [{ pattern: 'MANY', limit: 200 }, { pattern: '(' }, { pattern: 'shared' }];
    const output = await caller.ok('search_project_texts', { queries, max_result_bytes: 8192 });
    expect(Buffer.byteLength(JSON.stringify(output))).toBeLessThanOrEqual(8192);
    expect(output.items[0].output.truncation_reason).toBe('size');
    expect(output.items[1]).toMatchObject({ index: 1, reason_code: 'invalid_pattern' });
    expect(output.items[2].output.matches).toHaveLength(4);
  });
});

describe('failure is never "no matches"', () => {
  test.each([
    [{ pattern: 'add(' }, 'invalid_pattern', /unclosed group.*literal/],
    [{ pattern: 'a\\x0ab' }, 'invalid_pattern', /Write a line break as/],
    [{ pattern: 'a\0' }, 'invalid_pattern', /NUL/],
    [{ pattern: '*.ts' }, 'invalid_pattern', /include_globs, with no pattern/],
    [{}, 'invalid_arguments', /nothing to look for/],
    [{ include_globs: ['*.{ts'] }, 'invalid_glob', /unclosed/],
    [{ pattern: '(?<=a+)b(' }, 'invalid_pattern', /not a usable regex/],
    [{ pattern: '\\w{1000}{1000}' }, 'invalid_pattern', /size limit/],
    [{ pattern: 'a', exclude_globs: ['[a'] }, 'invalid_glob', /unclosed/],
    [{ pattern: 'a', include_globs: ['*.{ts'] }, 'invalid_glob', /unclosed/],
    [{ pattern: 'a', include_globs: ['*a*a*a*a*a*a*b'] }, 'invalid_glob', /wildcards/],
  ])('%j', async (query, kind, cause) => {
    const failure = await caller.fails('search_project_text', query);
    expect(failure.error_kind).toBe(kind);
    expect(failure.error).toMatch(cause);
  });

  test('a file that the engine gives up on is named', async () => {
    writeFiles(root, { 'hard/a.txt': `${'a'.repeat(60)}!b\n` });
    const { matches, note } = await search({ pattern: '(?=a)(a|aa)+b', path: 'hard' });
    expect(matches).toEqual([]);
    expect(note).toMatch(/Incomplete: could not search hard\/a\.txt/);
  });

  // ripgrep waits for ever on an ignore file that is a pipe, which stands in for a tree too large to finish.
  describe('in a tree that cannot be walked to its end', () => {
    beforeAll(() => {
      writeFiles(root, { 'endless/a.txt': 'EARLY\n'.repeat(4), 'endless/z/b.txt': 'LATE\n' });
      execFileSync('mkfifo', [join(root, 'endless/z/.gitignore')]);
    });

    test('a limit stops the search before it gets there', async () => {
      const page = await search({ pattern: 'EARLY', path: 'endless', offset: 1, limit: 2 });
      expect(page.truncation_reason).toBe('limit');
    });

    test('a timeout keeps the hits and labels them', async () => {
      const page = await search({ pattern: 'EARLY', path: 'endless', offset: 1, timeout_secs: 2 });
      expect(page).toMatchObject({ truncation_reason: 'timeout', note: expect.stringMatching(/^Partial/) });
      expect(page.matches).toHaveLength(3);
    });

    test('a timeout with no hits is an error', async () => {
      const query = { pattern: 'LATE', path: 'endless', timeout_secs: 1 };
      expect((await caller.fails('search_project_text', query)).error_kind).toBe('timeout');
    });

    test('the pipe itself is refused', async () => {
      const query = { pattern: 'a', path: 'endless/z/.gitignore' };
      expect((await caller.fails('search_project_text', query)).error_kind).toBe('not_file');
    });
  });
});
