import type { ReactNode } from 'react';
import type { RunResults } from '../../../domain/run-details.ts';
import { Badge } from '../parts/badge.tsx';
import { Card, Facts } from '../parts/page.tsx';
import { Empty, Notice } from '../parts/states.tsx';

const WITHOUT_THE_CHANGE = {
  assertion: 'The tests fail, by assertion.',
  build: 'The tests do not build.',
  inseparable: 'The tests cannot be run apart from the change.',
  passes: 'The tests pass too, so they prove nothing about it.',
  unfinished: 'The tests did not finish, so they prove nothing about it.',
  no_tests: 'No test was added or changed.',
};

function names(list: string[]): ReactNode {
  return (
    list.length > 0 && (
      <p className="text long mono" tabIndex={0}>
        {list.join('\n')}
      </p>
    )
  );
}

export function Proofs({ proofs }: Pick<RunResults, 'proofs'>): ReactNode {
  if (proofs.length === 0)
    return (
      <Empty
        title="No proof yet"
        hint="Daedalus itself runs the tests, on the exact commit that it will push."
      />
    );
  return proofs.toReversed().map(({ step, proof }, index) => {
    const state =
      proof.weakening.length > 0
        ? 'weakened'
        : { green: 'passed', red: 'failed', none: 'unproven' }[proof.result];
    return (
      <Card
        key={step}
        title={`${index === 0 ? 'Test gate' : 'Earlier test gate'} on ${proof.commit.slice(0, 12)}`}
        actions={<Badge state={state} />}
      >
        <Notice tone="warn" text={proof.weakening.join('\n')} />
        <Facts
          values={{
            Command: proof.command ? <code>{proof.command}</code> : 'This repo has no test command.',
            'With the change': proof.candidate,
            'On the base': proof.baseline,
            'Its tests, without the change': proof.command && WITHOUT_THE_CHANGE[proof.withoutChange.outcome],
            'Those that fail then': names(proof.withoutChange.tests),
            'Newly failing': names(proof.newFailures),
            'Failing on the base too': names(proof.knownFailures),
            Flaky: names(proof.flaky),
            'Tests removed': names([...proof.removed, ...proof.edits.removedFiles]),
            'Tests skipped': names(proof.skipped),
            'Tests changed': names([...proof.changed, ...proof.edits.changedFiles]),
            'Test set-up edited': names(proof.edits.harness),
          }}
        />
      </Card>
    );
  });
}

export function Findings({ reviews }: Pick<RunResults, 'reviews'>): ReactNode {
  if (reviews.length === 0)
    return <Empty title="No review yet" hint="Each reviewer’s verdict and findings show up here." />;
  return (
    <>
      <p className="muted">A review is a model’s judgement, and no proof. The newest come first.</p>
      {reviews
        .toReversed()
        .map(({ step, role, commit, review: { verdict, summary, findings, criteria } }) => (
          <Card
            key={step}
            title={`${role.replaceAll('_', ' ')} on ${commit.slice(0, 12)}`}
            actions={<Badge state={verdict} />}
          >
            {summary && <p className="text">{summary}</p>}
            {findings.length + criteria.length > 0 && (
              <ul className="items">
                {findings.map(({ severity, file, line, message }, index) => (
                  <li key={index}>
                    <Badge state={severity} />
                    <div>
                      {file && <code>{line ? `${file}:${line}` : file}</code>}
                      <p className="text">{message}</p>
                    </div>
                  </li>
                ))}
                {criteria.map(({ criterion, met, evidence }, index) => (
                  <li key={`criterion ${index}`}>
                    <Badge state={met ? 'met' : 'not met'} />
                    <div>
                      {criterion}
                      <p className="text muted">{evidence}</p>
                    </div>
                  </li>
                ))}
              </ul>
            )}
          </Card>
        ))}
    </>
  );
}
