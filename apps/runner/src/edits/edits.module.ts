import { Module } from '@nestjs/common';
import { Editor } from './editor.js';
import { FileTransactions } from './file-transactions.js';
import { Undoer } from './undo/undoer.js';

@Module({ providers: [FileTransactions, Editor, Undoer], exports: [FileTransactions, Editor, Undoer] })
export class EditsModule {}
