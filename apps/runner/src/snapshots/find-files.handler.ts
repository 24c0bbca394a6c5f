import { type InputOf, type OutputOf, caseless, findFiles } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { SnapshotStore } from './snapshot-store.js';

/** A snapshot already lists the source without its secrets and its ignored files. */
@Injectable()
export class FindFilesHandler {
  constructor(private readonly store: SnapshotStore) {}

  @Handles(findFiles)
  async find(
    { query, offset, limit }: InputOf<typeof findFiles>,
    { project }: ProjectRequest,
  ): Promise<OutputOf<typeof findFiles>> {
    const words = caseless(query).split(/\s+/);
    const all = await this.store.paths(project, await this.store.fingerprint(project));
    const found = all.filter((path) => words.every((word) => caseless(path).includes(word)));
    return { paths: found.slice(offset, offset + limit), total: found.length };
  }
}
