import { Module } from '@nestjs/common';
import { FileTransactions } from './file-transactions.js';

@Module({ providers: [FileTransactions], exports: [FileTransactions] })
export class EditsModule {}
