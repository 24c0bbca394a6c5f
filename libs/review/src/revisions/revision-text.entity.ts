import { FileText, SideBySide } from '@farhand/protocol';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** One file's texts, which all of a session's revisions that have that change share. */
@Entity('revision_texts')
export class RevisionText {
  @PrimaryColumn('text') sessionId!: string;
  @PrimaryColumn('text') key!: string;
  @Column('simple-json') body!: FileText | SideBySide;
}
