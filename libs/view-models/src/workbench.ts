export interface GoalView {
  summary: {
    goal_id: string;
    title: string;
    lifecycle: 'active' | 'completed' | 'cancelled';
    revision: number;
    deleted_on?: string;
  };
  objective: string;
  completion_conditions: string[];
  steps: { id: string; title: string; status: 'pending' | 'in_progress' | 'completed' }[];
  checkpoints?: string[];
  correlations: { kind: 'workflow_session' | 'agent_task'; id: string }[];
  terminal_reason?: string;
}

export interface TaskView {
  task_id: string;
  title: string;
  state: 'ready' | 'active' | 'succeeded' | 'failed';
  referenced_project_id?: string;
  deleted_on?: string;
  attempt?: {
    route?: 'chat' | 'runner';
    provider_id?: string;
    job_id?: string;
    terminal_result?: string;
    terminal_reason?: string;
  };
}

export interface WorkbenchState {
  display_name: string;
  instance_name: string;
  projects: { id: string; project_ref: string; name: string; online: boolean; role: string }[];
  /** The chosen ones, in the form that the lists use. */
  project_ref?: string;
  session_id?: string;
  /** These three need a project. */
  sessions?: { session_id: string; title: string; closed: boolean; last_active_at: number }[];
  next_offset?: number;
  providers?: { id: string; name: string }[];
  /** Needs a project and a session. */
  todos?: { message_id: string; message: string; author: string }[];
  /** These three need the scope communication:read. */
  agents?: { agent_id: string; display_name: string }[];
  tasks?: TaskView[];
  goals?: GoalView[];
}

export interface ResourceView {
  uri: string;
  name: string;
  description?: string;
}
