import {
  type PathLike,
  chmodSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  readlinkSync,
  rmSync,
  rmdirSync,
  statSync,
  statfsSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { LINK_MODE } from '../../git/modes.js';
import { onDisk } from '../../git/raw-path.js';
import { copyProject } from './copy.js';
import { SOURCE_FOLDER, type ViewPlan } from './plan.js';

const OVERLAY_MAGIC = 0x794c7630;

export interface View {
  root: string;
  /** Why a run on it may see the folder's own files. */
  doubt?: string;
}

/**
 * Makes the project look like another version of its source. The driver does this, and not the runner, so that it is
 * confined. It writes in place only on an overlay of its own. In a container the folder itself may lie on one.
 */
export function enterView(folder: string, plan: ViewPlan, scratch: string): View {
  const [blobs, copy] = [join(scratch, SOURCE_FOLDER), join(scratch, SOURCE_FOLDER, basename(folder))];
  if (statfsSync(folder).type === OVERLAY_MAGIC && statSync(folder).dev !== plan.device) {
    try {
      apply(folder, plan, blobs);
      return { root: folder };
    } catch {
      // An overlay cannot change what another user owns. A copy can.
    }
  }
  const [anchor] = [...plan.anchored, ...copyProject(folder, copy)];
  apply(copy, plan, blobs);
  return { root: copy, doubt: anchor && `It ran on a copy of the project, and ${anchor} leads back to the folder.` };
}

/** A server that the tests left running would go on answering from the view. Its processes have mounts of their own. */
export function endProcessesOfOverlay(): void {
  const mountsOf = (pid: string): string => readlinkSync(`/proc/${pid}/ns/mnt`);
  for (const pid of readdirSync('/proc').filter((name) => /^\d/.test(name) && Number(name) !== process.pid)) {
    try {
      if (mountsOf(pid) === mountsOf('self') && Number(pid) !== process.ppid) process.kill(Number(pid), 'SIGKILL');
    } catch {
      // It has ended, or is in another view.
    }
  }
}

function apply(root: string, { remove, hide, write }: ViewPlan, blobs: string): void {
  for (const [at, path] of [...hide, ...remove].entries()) {
    const folders = foldersAbove(path).map((folder) => onDisk(root, folder));
    // What lies behind a link is not the view's.
    if (!folders.every(isFolder)) continue;
    rmSync(onDisk(root, path), { recursive: true, force: true });
    if (at < hide.length) continue;
    for (const folder of folders.reverse()) if (readdirSync(folder).length === 0) rmdirSync(folder);
  }
  for (const { path, mode, id } of write) {
    for (const folder of foldersAbove(path).map((above) => onDisk(root, above))) {
      if (isFolder(folder)) continue;
      rmSync(folder, { force: true });
      mkdirSync(folder);
    }
    const [file, content] = [onDisk(root, path), readFileSync(join(blobs, id))];
    rmSync(file, { recursive: true, force: true });
    if (mode === LINK_MODE) symlinkSync(content, file);
    else {
      writeFileSync(file, content);
      chmodSync(file, mode.endsWith('755') ? 0o755 : 0o644);
    }
  }
}

/** Outermost first. */
function foldersAbove(path: string): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}

function isFolder(path: PathLike): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}
