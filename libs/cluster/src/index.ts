export { Bus, busIsDown, defineTopic } from './bus.js';
export { ClusterModule } from './cluster.module.js';
export { Drain } from './drain.js';
