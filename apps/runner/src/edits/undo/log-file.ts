// A session's log is a file that grows by one frame for each change, so an edit writes only what it adds. A frame is a
// header line with two sizes and a hash, a line of JSON, and the small contents that the JSON lists: a file of their own
// would cost each of them two flushes. The JSON has an `edit` of the log so far, or a whole `log` that replaces it.
// A crash can leave the last frame cut short, and then it does not count. Once over half of the file is no longer
// needed, it is written anew, which costs no more than the frames that made it so.
import { DomainError, newId, sha256Hex } from '@farhand/protocol';
import { dirname } from 'node:path';
import { flush, flushData } from '../../files/flush.js';
import { type OpenFile, withFile } from '../../files/open-file.js';
import { fstat, rename, unlink, withDescriptor, write } from '../../files/quick-fs.js';
import { type Edit, LogState, type Place } from './log-state.js';
import { RecordList } from './record-list.js';
import { type UndoLog, emptyLog } from './undo-log.js';

const HEADER = /^(\d{10}) (\d{10}) ([\da-f]{64})\n$/;
const HEADER_BYTES = 87;
/** A small log is not worth writing anew. */
const SLACK_BYTES = 1024 * 1024;
export const MAX_FRAME_CONTENTS_BYTES = 4 * 1024 * 1024;

interface Body {
  /** This makes the first frame's header differ from that of any other file. */
  id?: string;
  log?: UndoLog;
  edit?: Edit;
  contents: [name: string, size: number][];
}

interface Frame {
  body: Body;
  places: Map<string, Required<Place>>;
  end: number;
}

/** A log's file, as far as it was whole when it was last read or written. */
export interface LogFile {
  state: LogState;
  /** The first frame's header. */
  head: string;
  ino: bigint;
  size: number;
  /** What a crash left after that. */
  tornBytes: number;
}

/** A frame that is to lie `at` an offset, and where its contents will then be. */
export function frameOf(
  body: Omit<Body, 'contents'>,
  contents: ReadonlyMap<string, Buffer>,
  at: number,
): { bytes: Buffer; places: Map<string, Place> } {
  const sizes = [...contents].map(([name, { length }]): [string, number] => [name, length]);
  const json = Buffer.from(`${JSON.stringify({ ...body, contents: sizes })}\n`);
  const lengths = [json.length, sizes.reduce((sum, [, size]) => sum + size, 0)];
  const header = `${lengths.map((length) => String(length).padStart(10, '0')).join(' ')} ${sha256Hex(json)}\n`;
  return {
    bytes: Buffer.concat([Buffer.from(header), json, ...contents.values()]),
    places: placesOf(sizes, at + HEADER_BYTES + json.length),
  };
}

/** `apart` has the contents with files of their own. */
export function readLog(path: string, apart: ReadonlyMap<string, Place>): Promise<LogFile> {
  return withFile(path, path, async (file) => {
    const places = new Map(apart);
    let [log, edits, size] = [emptyLog(), [] as Edit[], 0];
    for (let frame; (frame = await frameAt(file, size)); size = frame.end) {
      if (frame.body.log) [log, edits] = [frame.body.log, []];
      if (frame.body.edit) edits.push(frame.body.edit);
      for (const [name, place] of frame.places) places.set(name, place);
    }
    if (size === 0) throw damaged();
    const records = new RecordList(log.records);
    for (const edit of edits) records.apply(edit);
    const madeFolders = [...new Set([log, ...edits].flatMap(({ madeFolders }) => madeFolders))];
    const state = new LogState({ ...log, records: records.all(), madeFolders }, places);
    const head = String(await file.read(0, HEADER_BYTES));
    return { state, head, ino: file.stats.ino, size, tornBytes: Number(file.stats.size) - size };
  });
}

export function readContent(path: string, at: number, size: number): Promise<Buffer> {
  return withFile(path, path, (file) => file.read(at, size));
}

export function isMostlyUnused({ state, size }: LogFile): boolean {
  return size > 2 * state.liveBytes + SLACK_BYTES;
}

/** Makes the file, or replaces it with one that has only what is needed. */
export async function writeLog(path: string, state: LogState): Promise<LogFile> {
  const [draft, log, places] = [`${path}.new`, state.log(), new Map(state.places)];
  const first = frameOf({ id: newId(''), log }, new Map(), 0).bytes;
  let size = first.length;
  try {
    const { ino } = await withDescriptor(draft, 'w', async (fd) => {
      await write(fd, first, 0);
      for await (const contents of contentsIn(path, state.places)) {
        const frame = frameOf({}, contents, size);
        await write(fd, frame.bytes, size);
        size += frame.bytes.length;
        for (const [name, place] of frame.places) places.set(name, place);
      }
      // The last frame is dropped if one of its contents is damaged, and the others must not go with that one.
      const last = frameOf({}, new Map(), size).bytes;
      await write(fd, last, size);
      size += last.length;
      await flushData(fd);
      return fstat(fd);
    });
    await rename(draft, path);
    await flush(dirname(path));
    return {
      state: new LogState(log, places),
      head: first.toString('latin1', 0, HEADER_BYTES),
      ino,
      size,
      tornBytes: 0,
    };
  } catch (error) {
    await unlink(draft).catch(() => undefined);
    throw error;
  }
}

/** Those that lie in the file, a frame's worth at a time. */
async function* contentsIn(path: string, places: ReadonlyMap<string, Place>): AsyncGenerator<Map<string, Buffer>> {
  let [contents, bytes] = [new Map<string, Buffer>(), 0];
  for (const [name, { at, size }] of places) {
    if (at === undefined) continue;
    contents.set(name, await readContent(path, at, size));
    if ((bytes += size) < MAX_FRAME_CONTENTS_BYTES) continue;
    yield contents;
    [contents, bytes] = [new Map<string, Buffer>(), 0];
  }
  if (contents.size > 0) yield contents;
}

/** Nothing at the file's end, or for a last frame that is not whole. */
async function frameAt(file: OpenFile, at: number): Promise<Frame | undefined> {
  const [, jsonBytes, contentsBytes, hash] = HEADER.exec(String(await file.read(at, HEADER_BYTES))) ?? [];
  const contentsAt = at + HEADER_BYTES + Number(jsonBytes);
  const end = contentsAt + Number(contentsBytes);
  if (hash === undefined || end > file.stats.size) return undefined;
  const json = await file.read(at + HEADER_BYTES, Number(jsonBytes));
  const isLast = end === Number(file.stats.size);
  if (sha256Hex(json) !== hash) {
    if (isLast) return undefined;
    throw damaged();
  }
  const body = JSON.parse(String(json)) as Body;
  const places = placesOf(body.contents, contentsAt);
  // A power cut can keep a file's new size, and lose some of its new blocks.
  for (const [name, place] of isLast ? places : [])
    if (sha256Hex(await file.read(place.at, place.size)) !== name) return undefined;
  return { body, places, end };
}

function placesOf(sizes: Body['contents'], start: number): Frame['places'] {
  const places: Frame['places'] = new Map();
  let at = start;
  for (const [name, size] of sizes) {
    places.set(name, { at, size });
    at += size;
  }
  return places;
}

function damaged(): DomainError {
  return new DomainError(
    'io_error',
    "The session's undo log is damaged.",
    "Go on in a new session, and ask the user to check the runner's disk.",
  );
}
