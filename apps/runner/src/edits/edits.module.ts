import { Module } from '@nestjs/common';
import { Editor } from './editor.js';
import { FileTransactions } from './file-transactions.js';

@Module({ providers: [FileTransactions, Editor], exports: [FileTransactions] })
export class EditsModule {}
