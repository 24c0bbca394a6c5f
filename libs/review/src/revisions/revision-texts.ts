import type { Reader } from '@farhand/database';
import { DomainError, FileText, RevisionFile, SideBySide } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In } from 'typeorm';
import { RevisionText } from './revision-text.entity.js';

const KEYS_AT_ONCE = 200;

@Injectable()
export class RevisionTexts {
  constructor(@InjectRepository(RevisionText) private readonly texts: Reader<RevisionText>) {}

  async keysOf(sessionId: string): Promise<string[]> {
    return (await this.texts.find({ select: { sessionId: true, key: true }, where: { sessionId } })).map(
      ({ key }) => key,
    );
  }

  /** By key. A file that there was no room for has none. */
  async ofFiles(sessionId: string, files: Pick<RevisionFile, 'key'>[]): Promise<Map<string, FileText>> {
    const found = new Map<string, FileText>();
    for (let at = 0; at < files.length; at += KEYS_AT_ONCE) {
      const keys = files.slice(at, at + KEYS_AT_ONCE).map(({ key }) => key);
      for (const { key, body } of await this.texts.findBy({ sessionId, key: In(keys) }))
        if ('diff' in body) found.set(key, body);
    }
    return found;
  }

  async sideBySide(sessionId: string, key: string): Promise<SideBySide> {
    const { body } = (await this.texts.findOneBy({ sessionId, key })) ?? {};
    if (body && 'rows' in body) return body;
    throw new DomainError('not_found', 'The session has no such comparison.', 'Reload the page.');
  }
}
