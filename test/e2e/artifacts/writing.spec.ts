import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { Caller } from '../../support/caller.js';
import { eventually } from '../../support/eventually.js';
import { folder, writeFiles } from '../../support/folders.js';
import { meddlingLink } from '../../support/meddling-link.js';
import { connect, startRunner, startServer } from '../../support/product.js';
import { sha256 } from '../../support/texts.js';

const MIB = 1024 * 1024;
const base64 = (content) => Buffer.from(content).toString('base64');

const here = folder({ '.env': 'KEY=hunter2\n', 'taken.bin': 'keep', 'dir/a': '' });
const there = folder();
const frozen = folder();
const outside = folder({ 'a.bin': 'outside' });
const read = (dir, path) => fs.readFileSync(join(dir, path));
const exists = (dir, path) => fs.existsSync(join(dir, path));

let server, laptop, workstation, caller;
const uploadsOf = (runner) => join(runner.data, 'runner/uploads');
const staged = (runner) => fs.readdirSync(uploadsOf(runner)).filter((name) => name.endsWith('.part'));

beforeAll(async () => {
  fs.symlinkSync(outside, join(here, 'out'));
  server = await startServer();
  const projects = [
    { id: 'there', path: there },
    { id: 'frozen', path: frozen, allow_patch: false },
  ];
  [laptop, workstation] = await Promise.all([
    connect(server.url, here),
    startRunner(server.url, { there, frozen }, { projects }),
  ]);
  caller = server.caller.with({ project: laptop.project });
});

describe('save_project_artifact', () => {
  const save = (path, content, more = {}) =>
    caller.ok('save_project_artifact', { path, content_base64: base64(content), ...more });

  test.each([0, 1, MIB + 1, 10 * MIB])('writes %d bytes exactly, making folders', async (size) => {
    const content = randomBytes(size);
    const path = `new/${size}.pdf`;
    expect(await save(path, content)).toEqual({
      path,
      bytes: size,
      sha256: sha256(content),
      mime_type: 'application/pdf',
    });
    expect(read(here, path).equals(content)).toBe(true);
  });

  test('the same save is a new write once the file has gone', async () => {
    await save('again.bin', 'same');
    fs.rmSync(join(here, 'again.bin'));
    await save('again.bin', 'same');
    expect(String(read(here, 'again.bin'))).toBe('same');
  });

  test('equal saves that overlap all succeed', async () => {
    await Promise.all(Array.from({ length: 20 }, () => save('equal.bin', 'same', { overwrite: true })));
    expect(String(read(here, 'equal.bin'))).toBe('same');
  });

  test('overwriting keeps the mode and a symbolic link, and reports a split hard link', async () => {
    writeFiles(here, { 'tool.bin': 'old' });
    fs.chmodSync(join(here, 'tool.bin'), 0o750);
    fs.symlinkSync('tool.bin', join(here, 'alias.bin'));
    fs.linkSync(join(here, 'tool.bin'), join(here, 'twin.bin'));
    expect(await save('alias.bin', 'new', { overwrite: true })).toMatchObject({
      overwritten: true,
      note: expect.stringMatching(/hard links/),
    });
    expect(fs.readlinkSync(join(here, 'alias.bin'))).toBe('tool.bin');
    expect(fs.statSync(join(here, 'tool.bin')).mode & 0o777).toBe(0o750);
    expect([read(here, 'tool.bin'), read(here, 'twin.bin')].map(String)).toEqual(['new', 'old']);
  });

  test('a read-only file is not replaced', async () => {
    fs.writeFileSync(join(here, 'locked.bin'), 'old', { mode: 0o444 });
    const write = { path: 'locked.bin', content_base64: 'AA==', overwrite: true };
    expect((await caller.fails('save_project_artifact', write)).error_kind).toBe('read_only_file');
    expect(String(read(here, 'locked.bin'))).toBe('old');
  });

  test.each(['+/+/AQ==', '-_-_AQ', '+/+/\r\nAQ==\n', 'data:image/png;base64,+/+/AQ=='])('decodes %j', async (text) => {
    await caller.ok('save_project_artifact', { path: 'forms.bin', content_base64: text, overwrite: true });
    expect(read(here, 'forms.bin').toString('hex')).toBe('fbffbf01');
  });

  test.each([
    [{ path: 'taken.bin' }, 'already_exists'],
    [{ path: 'dir', overwrite: true }, 'not_file'],
    [{ path: 'folder/' }, 'not_file'],
    [{ path: 'taken.bin/x' }, 'not_directory'],
    [{ path: '.ENV' }, 'sensitive_path'],
    [{ path: 'a.pem' }, 'sensitive_path'],
    [{ path: '.git/hooks/pre-commit' }, 'sensitive_path'],
    [{ path: 'out/b.bin' }, 'invalid_path'],
    [{ path: '../b.bin' }, 'invalid_path'],
    [{ project: 'agent:workstation:frozen' }, 'permission_denied'],
    [{ content_base64: 'AAAA...' }, 'invalid_arguments'],
    [{ content_base64: 'AA==AA==' }, 'invalid_arguments'],
    [{ content_base64: 'AAAAA' }, 'invalid_arguments'],
  ])('refuses %j and changes nothing', async (args, kind) => {
    const before = fs.readdirSync(here);
    const failure = await caller.fails('save_project_artifact', { path: 'x.bin', content_base64: 'AAAA', ...args });
    expect(failure).toMatchObject({ error_kind: kind, state_changed: false });
    expect([fs.readdirSync(here), fs.readdirSync(outside), fs.readdirSync(frozen)]).toEqual([before, ['a.bin'], []]);
    expect(String(read(here, 'taken.bin'))).toBe('keep');
  });

  test('points a larger file to the chunked upload', async () => {
    const args = { path: 'x.bin', content_base64: base64(Buffer.alloc(10 * MIB + 1)) };
    expect((await caller.fails('save_project_artifact', args)).error).toMatch(/begin_artifact_upload/);
  });
});

describe('transfer_project_artifact', () => {
  const route = (source_path, destination_path = source_path) => ({
    source_project: laptop.project,
    source_path,
    destination_project: 'agent:workstation:there',
    destination_path,
  });

  test('copies between runners, and a program stays executable', async () => {
    const content = randomBytes(3 * MIB + 7);
    fs.writeFileSync(join(here, 'program'), content, { mode: 0o755 });
    const output = await server.caller.ok('transfer_project_artifact', route('program', 'bin/program'));
    expect(output).toEqual({ bytes: content.length, sha256: sha256(content) });
    expect(read(there, 'bin/program').equals(content)).toBe(true);
    expect(fs.statSync(join(there, 'bin/program')).mode & 0o100).toBe(0o100);
  });

  test.each([
    ['.env', 'plain.txt', 'sensitive_path'],
    ['taken.bin', '.env', 'sensitive_path'],
    ['out/a.bin', 'a.bin', 'invalid_path'],
    ['dir', 'dir', 'not_file'],
    ['absent', 'absent', 'not_found'],
  ])('refuses %s to %s', async (from, to, kind) => {
    expect((await server.caller.fails('transfer_project_artifact', route(from, to))).error_kind).toBe(kind);
    expect(exists(there, to)).toBe(false);
  });

  test("another owner's projects do not exist", async () => {
    const stranger = new Caller(server.url, 'the-key-of-some-other-group-of-callers');
    expect((await stranger.fails('transfer_project_artifact', route('taken.bin'))).error_kind).toBe('unknown_project');
  });

  test('a session on the source overwrites nothing in the destination, where it could not undo that', async () => {
    writeFiles(here, { 'both.bin': 'ours' });
    writeFiles(there, { 'both.bin': 'theirs' });
    const overwriteFrom = async (project) =>
      (await server.caller.session(project)).call('transfer_project_artifact', {
        ...route('both.bin'),
        overwrite: true,
      });
    expect((await overwriteFrom(laptop.project)).error).toMatch(/already exists.* from a session on the destination/);
    expect(String(read(there, 'both.bin'))).toBe('theirs');
    expect((await overwriteFrom('there')).success).toBe(true);
    expect(String(read(there, 'both.bin'))).toBe('ours');
  });

  test('a read-only session is refused, named either way', async () => {
    const { session_id } = await caller.ok('start_session', { mode: 'read_only' });
    for (const named of [{ session_id }, { _wc: { record: session_id } }]) {
      const failure = await server.caller.fails('transfer_project_artifact', { ...route('taken.bin'), ...named });
      expect(failure.error_kind).toBe('session_guard_denied');
    }
    expect(exists(there, 'taken.bin')).toBe(false);
  });

  describe('that is cut off', () => {
    const content = randomBytes(2 * MIB + 7);
    const far = folder({ 'large.bin': content });
    let link, runner;
    beforeAll(async () => {
      link = await meddlingLink(server.url);
      runner = await connect(link.url, far, { clientId: 'far' });
    });
    afterAll(() => link.close());

    /** Loses the first frame that matches, and the runner with it. Returns the failure once the runner is back. */
    async function cutOff(transfer, direction, isLast) {
      link[direction] = (frame) => {
        if (!isLast(JSON.parse(frame))) return [frame];
        void runner.kill();
        return [];
      };
      const failure = await server.caller.fails('transfer_project_artifact', transfer);
      link[direction] = (frame) => [frame];
      await runner.start();
      return failure;
    }

    test('part way shows nothing, and goes on from there when it is called again', async () => {
      const transfer = { ...route('large.bin'), source_project: runner.project };
      expect(await cutOff(transfer, 'toRunner', ({ input }) => input?.offset === MIB)).toMatchObject({
        state_changed: false,
        error: expect.stringMatching(/after 1048576 of 2097159 bytes.* goes on from there/),
      });
      expect(exists(there, 'large.bin')).toBe(false);

      const offsets = [];
      link.toRunner = (frame) => {
        const { operation, input } = JSON.parse(frame);
        if (operation === 'artifacts.read') offsets.push(input.offset);
        return [frame];
      };
      await server.caller.ok('transfer_project_artifact', transfer);
      expect(offsets).toEqual([MIB, 2 * MIB]);
      expect(read(there, 'large.bin').equals(content)).toBe(true);
      expect(staged(workstation)).toEqual([]);
    });

    test('by a caller that hangs up goes on, and its repeat succeeds', async () => {
      writeFiles(here, { 'unheard.bin': content });
      const transfer = { ...route('unheard.bin'), destination_project: runner.project };
      const hangUp = new AbortController();
      link.toRunner = (frame) => {
        if (frame.includes('artifacts.upload.begin')) hangUp.abort();
        return [frame];
      };
      const call = { name: 'transfer_project_artifact', arguments: transfer };
      await expect(server.caller.rpc('tools/call', call, { signal: hangUp.signal })).rejects.toThrow('aborted');
      await eventually(() => expect(exists(far, 'unheard.bin')).toBe(true));
      expect((await server.caller.ok(call.name, transfer)).sha256).toBe(sha256(content));
    });

    test('just after its file landed succeeds when it is called again, and only that once', async () => {
      writeFiles(here, { 'small.bin': 'small' });
      const transfer = { ...route('small.bin'), destination_project: runner.project };
      const failure = await cutOff(transfer, 'toServer', ({ output }) => output?.overwritten === false);
      expect(failure).toMatchObject({ error_kind: 'outcome_unknown', state_changed: null });
      const refusal = async () => (await server.caller.fails('transfer_project_artifact', transfer)).error_kind;

      writeFiles(far, { 'small.bin': 'edited since' });
      expect(await refusal()).toBe('already_exists');
      writeFiles(far, { 'small.bin': 'small' });
      expect(await server.caller.ok('transfer_project_artifact', transfer)).toEqual({
        bytes: 5,
        sha256: sha256('small'),
      });
      expect(await refusal()).toBe('already_exists');
      expect(fs.readdirSync(uploadsOf(runner))).toEqual([]);
    });
  });
});

describe('chunked uploads', () => {
  async function begin(path, args = {}) {
    const { upload_id } = await caller.ok('begin_artifact_upload', { path, ...args });
    const upload = caller.with({ path, upload_id });
    const chunk = (offset, text) => ['upload_artifact_chunk', { offset, content_base64: base64(text) }];
    return Object.assign(upload, { id: upload_id, chunk, send: (...at) => upload.ok(...chunk(...at)) });
  }

  test('outlive the runner and show nothing until they finish, while abandoned ones are cleared', async () => {
    const upload = await begin('up/file.bin', { expected_bytes: 6, expected_sha256: sha256('abcdef').toUpperCase() });
    const abandoned = await begin('up/abandoned.bin');
    await upload.send(0, 'abc');
    await laptop.kill();
    const twoDaysAgo = new Date(Date.now() - 48 * 3_600_000);
    fs.utimesSync(join(uploadsOf(laptop), `${abandoned.id}.part`), twoDaysAgo, twoDaysAgo);
    await laptop.start();

    expect(staged(laptop)).toEqual([`${upload.id}.part`]);
    expect((await abandoned.fails('finish_artifact_upload')).error_kind).toBe('unknown_upload');
    expect(await upload.send(0, '')).toEqual({ next_offset: 3 });
    expect(await upload.fails('finish_artifact_upload')).toMatchObject({
      error_kind: 'upload_incomplete',
      next_offset: 3,
    });
    await upload.send(3, 'def');
    expect(exists(here, 'up')).toBe(false);
    expect(await upload.ok('finish_artifact_upload')).toMatchObject({ bytes: 6, sha256: sha256('abcdef') });
    expect(String(read(here, 'up/file.bin'))).toBe('abcdef');
  });

  test('a repeated chunk or finish changes nothing, and a wrong chunk says where to go on', async () => {
    const upload = await begin('repeat.bin', { expected_bytes: 5 });
    await Promise.all([upload.send(0, 'abc'), upload.send(0, 'abc')]);
    expect(await upload.send(1, 'bcd')).toEqual({ next_offset: 4 });
    const mismatch = { error_kind: 'upload_offset_mismatch', next_offset: 4 };
    expect(await upload.fails(...upload.chunk(5, ''))).toMatchObject(mismatch);
    expect(await upload.fails(...upload.chunk(0, 'xyz'))).toMatchObject(mismatch);
    expect((await upload.fails(...upload.chunk(4, 'ef'))).error_kind).toBe('too_large');
    await upload.send(4, 'e');
    const receipt = await upload.ok('finish_artifact_upload');
    expect(String(read(here, 'repeat.bin'))).toBe('abcde');

    writeFiles(here, { 'repeat.bin': 'edited since' });
    expect(await upload.ok('finish_artifact_upload')).toEqual(receipt);
    expect(await upload.ok('abort_artifact_upload')).toEqual({ aborted: false });
    expect(String(read(here, 'repeat.bin'))).toBe('edited since');
  });

  test('a wrong hash writes nothing, and abort drops the bytes', async () => {
    const upload = await begin('wrong.bin', { expected_sha256: sha256('right') });
    await upload.send(0, 'wrong');
    expect((await upload.fails('finish_artifact_upload')).error_kind).toBe('checksum_mismatch');
    expect(await upload.ok('abort_artifact_upload')).toEqual({ aborted: true });
    expect([exists(here, 'wrong.bin'), staged(laptop)]).toEqual([false, []]);
  });

  test('the destination is judged again at the finish', async () => {
    const [raced, redirected] = [await begin('raced.bin'), await begin('later/b.bin')];
    writeFiles(here, { 'raced.bin': 'theirs' });
    fs.symlinkSync(outside, join(here, 'later'));
    expect((await raced.fails('finish_artifact_upload')).error_kind).toBe('already_exists');
    expect((await redirected.fails('finish_artifact_upload')).error_kind).toBe('invalid_path');
    expect([String(read(here, 'raced.bin')), fs.readdirSync(outside)]).toEqual(['theirs', ['a.bin']]);
  });

  test('an upload answers only to its own project and path', async () => {
    const upload = await begin('mine.bin', { project: 'agent:workstation:there' });
    for (const other of [{ project: 'agent:workstation:frozen' }, { project: 'agent:workstation:there', path: 'b' }]) {
      expect((await upload.fails('finish_artifact_upload', other)).error_kind).toBe('unknown_upload');
    }
  });

  test('a project holds at most 32 open uploads', async () => {
    for (let open = staged(laptop).length; open < 32; open++) await begin(`open/${open}`);
    const failure = await caller.fails('begin_artifact_upload', { path: 'one-more' });
    expect(failure.error_kind).toBe('too_many_uploads');
    await caller.ok('abort_artifact_upload', failure.uploads[0]);
    await begin('one-more');
  });
});

const hasOtherFileSystem = fs.existsSync('/dev/shm') && fs.statSync('/dev/shm').dev !== fs.statSync(here).dev;

(hasOtherFileSystem ? test : test.skip)("a project on another file system than the runner's data", async () => {
  const dir = fs.mkdtempSync('/dev/shm/farhand-test-');
  try {
    const { project, data } = await connect(server.url, dir, { clientId: 'other-disk' });
    await server.caller.ok('save_project_artifact', { project, path: 'a.bin', content_base64: base64('across') });
    expect([fs.readdirSync(dir), String(read(dir, 'a.bin')), staged({ data })]).toEqual([['a.bin'], 'across', []]);
  } finally {
    fs.rmSync(dir, { recursive: true });
  }
});
