import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';

const folder = process.argv[2];
const read = (name) => gunzipSync(readFileSync(`${folder}/${name}`)).toString();
const texts = Object.fromEntries(readdirSync(folder).map((name) => [name, read(name)]));
texts.tampered = Object.values(texts)
  .find((text) => text.includes('runGate'))
  .replace('runGate', 'skipGate');
// A workflow may name its children after its own id, so each is replayed under that.
const histories = Object.values(texts).map((text) => {
  const history = JSON.parse(text);
  return { workflowId: history.events[0].workflowExecutionStartedEventAttributes.workflowId, history };
});

Runtime.install({
  logger: new DefaultLogger('ERROR', () => undefined),
  telemetryOptions: { logging: { forward: {}, filter: '' } },
});
const verdicts = {};
const options = { workflowBundle: { codePath: 'dist/workflows.js' } };
const names = Object.keys(texts);
for await (const { error } of Worker.runReplayHistories(options, histories))
  verdicts[names.shift()] = error?.message ?? 'replayed';
console.log(JSON.stringify(verdicts));
