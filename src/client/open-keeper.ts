export { keepSession } from '../workbench/keeper.ts';
