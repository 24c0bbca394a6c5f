import { Module } from '@nestjs/common';
import { WorkflowsHandler } from './workflows.handler.js';

@Module({ providers: [WorkflowsHandler] })
export class WorkflowsModule {}
