import { Module } from '@nestjs/common';
import { MasksModule } from '../programs/masks/masks.module.js';
import { Committer } from './committer.js';
import { Editor } from './editor.js';
import { FileTransactions } from './file-transactions.js';
import { MaskGuard } from './masks/mask-guard.js';
import { PreviewHandler } from './preview.handler.js';
import { SyntaxCheck } from './syntax-check.js';
import { Undoer } from './undo/undoer.js';

@Module({
  imports: [MasksModule],
  providers: [FileTransactions, Committer, MaskGuard, SyntaxCheck, Editor, PreviewHandler, Undoer],
  exports: [FileTransactions, Committer, MaskGuard, Editor, Undoer],
})
export class EditsModule {}
