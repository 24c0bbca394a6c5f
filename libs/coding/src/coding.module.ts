import { Module } from '@nestjs/common';
import { StartCodingTask } from './compat/start-coding-task.tool.js';
import { RuleFiles } from './opening/rule-files.js';
import { SessionOpener } from './opening/session-opener.js';
import { WorkflowGuidance } from './opening/workflow-guidance.js';
import { RemoveWorktree } from './tools/remove-worktree.tool.js';
import { WorkOnProject } from './tools/work-on-project.tool.js';

@Module({ providers: [SessionOpener, RuleFiles, WorkflowGuidance, WorkOnProject, StartCodingTask, RemoveWorktree] })
export class CodingModule {}
