import { DAY_MS, MAX_STORAGE_ROWS, clip, dateOf } from '@farhand/protocol';
import { Injectable, Logger } from '@nestjs/common';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { RunnerConfig } from '../config/runner-config.js';
import { writeWhole } from '../files/write-whole.js';

const FILE = 'notices.json';
const DELETIONS_KEPT_MS = 60 * DAY_MS;

const Notice = z.object({
  text: z.string(),
  /** The state folder of the project whose model is told too. */
  site: z.string().optional(),
});

const Board = z.object({
  /** By the path that each is about. One without a time announces no deletion, and waits for a person. */
  warnings: z.record(z.string(), Notice.extend({ dueAt: z.number().optional() })),
  /** Latest first. */
  deleted: z.array(Notice.extend({ at: z.number() })),
});
type Board = z.infer<typeof Board>;

interface Announcement {
  noticeMs: number;
  describe: (date: string) => string;
  site?: string;
  /** An announcement from before this use no longer counts. */
  usedAt?: number;
}

/** A file that is lost or damaged reads as empty, and then every notice starts again. */
export function readNotices(dataDir: string): Board {
  try {
    return Board.parse(JSON.parse(readFileSync(join(dataDir, FILE), 'utf8')));
  } catch {
    return { warnings: {}, deleted: [] };
  }
}

/**
 * What the runner is going to delete that cannot be made again, and what it has deleted. Such a thing is due only once
 * its notice has run, so a runner that was off for months deletes nothing at its start.
 */
@Injectable()
export class Notices {
  private readonly logger = new Logger('Storage');
  private readonly board: Board;

  constructor(private readonly config: RunnerConfig) {
    this.board = readNotices(config.dataDir);
  }

  /** Says whether the time has come. A repeat keeps the date, unless its notice is so short that it ends sooner. */
  announce(path: string, { noticeMs, describe, site, usedAt = 0 }: Announcement): boolean {
    const earlier = this.board.warnings[path]?.dueAt ?? Infinity;
    const dueAt = Math.min(earlier - noticeMs > usedAt ? earlier : Infinity, Date.now() + noticeMs);
    this.post(path, { text: describe(dateOf(dueAt)), site, dueAt });
    return dueAt <= Date.now();
  }

  flag(path: string, text: string): void {
    this.post(path, { text });
  }

  withdraw(path: string): void {
    if (!(path in this.board.warnings)) return;
    Reflect.deleteProperty(this.board.warnings, path);
    this.save();
  }

  /** Withdraws those about what someone else has removed. */
  dropMoot(): void {
    for (const path of Object.keys(this.board.warnings)) if (!existsSync(path)) this.withdraw(path);
  }

  recordDeletion(path: string, what: string, site?: string): void {
    const at = Date.now();
    const text = clip(`On ${dateOf(at)} the runner deleted ${what}.`, 1000);
    this.logger.warn(text);
    Reflect.deleteProperty(this.board.warnings, path);
    const earlier = this.board.deleted.filter((deletion) => deletion.at > at - DELETIONS_KEPT_MS);
    this.board.deleted = [{ text, site, at }, ...earlier].slice(0, MAX_STORAGE_ROWS);
    this.save();
  }

  /** A warning is given for as long as it stands, and a deletion once. */
  takeNoteFor(site: string): string | undefined {
    const deleted = this.board.deleted.filter((notice) => notice.site === site);
    const warnings = Object.values(this.board.warnings).filter((notice) => notice.site === site);
    for (const deletion of deleted) deletion.site = undefined;
    if (deleted.length > 0) this.save();
    const texts = [...deleted, ...warnings].map(({ text }) => text);
    return texts.length > 0 ? clip(texts.join(' '), 1000) : undefined;
  }

  private post(path: string, notice: Board['warnings'][string]): void {
    const text = clip(notice.text, 1000);
    if (this.board.warnings[path]?.text === text) return;
    this.logger.warn(text);
    this.board.warnings[path] = { ...notice, text };
    this.save();
  }

  private save(): void {
    try {
      writeWhole(join(this.config.dataDir, FILE), JSON.stringify(this.board));
    } catch {
      // A full disk must not stop what would free it.
    }
  }
}
