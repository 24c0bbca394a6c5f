import { JobsModule } from '@farhand/jobs';
import { ProjectsModule } from '@farhand/projects';
import { RunnersModule } from '@farhand/runners';
import { SessionsModule } from '@farhand/sessions';
import { ToolingModule } from '@farhand/tooling';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { Agent } from './agents/agent.entity.js';
import { CreateAgentIdentity, ListAgentIdentities } from './agents/agent.tools.js';
import { Agents } from './agents/agents.js';
import { GoalExpiry } from './goal-expiry.js';
import { Goal } from './goals/goal.entity.js';
import { Goals } from './goals/goals.js';
import { AssociateGoalAgentTask, AssociateGoalWorkflowSession } from './goals/tools/associate.tools.js';
import { CheckpointGoal } from './goals/tools/checkpoint-goal.tool.js';
import { CreateGoal } from './goals/tools/create-goal.tool.js';
import { GetGoal, ListGoals } from './goals/tools/read.tools.js';
import { UpdateGoal } from './goals/tools/update-goal.tool.js';
import { Receipt } from './receipt.entity.js';
import { Receipts } from './receipts.js';
import { Attempt } from './tasks/attempt.entity.js';
import { Attempts } from './tasks/attempts.js';
import { CodingRuns } from './tasks/coding-runs.js';
import { Task } from './tasks/task.entity.js';
import { Tasks } from './tasks/tasks.js';
import { CompleteAttempt, HeartbeatAttempt, StartAttempt } from './tasks/tools/attempt.tools.js';
import { ReconcileCodingRun, StartCodingRun } from './tasks/tools/coding-run.tools.js';
import { AssignAgentTask, CreateAgentTask, ListAgentTasks, ReadAgentTask } from './tasks/tools/task.tools.js';

const SERVICES = [Agents, Attempts, CodingRuns, Goals, Receipts, Tasks];

/** Goals, agents and tasks. Each belongs to one account, and grants nothing in any project. */
@Module({
  imports: [
    TypeOrmModule.forFeature([Agent, Attempt, Goal, Receipt, Task]),
    JobsModule,
    ProjectsModule,
    RunnersModule,
    SessionsModule,
    ToolingModule,
  ],
  providers: [
    ...SERVICES,
    GoalExpiry,
    ...[
      CreateGoal,
      GetGoal,
      ListGoals,
      UpdateGoal,
      CheckpointGoal,
      AssociateGoalAgentTask,
      AssociateGoalWorkflowSession,
    ],
    ...[CreateAgentIdentity, ListAgentIdentities, CreateAgentTask, ListAgentTasks, ReadAgentTask, AssignAgentTask],
    ...[StartAttempt, HeartbeatAttempt, CompleteAttempt, StartCodingRun, ReconcileCodingRun],
  ],
  exports: SERVICES,
})
export class GoalsModule {}
