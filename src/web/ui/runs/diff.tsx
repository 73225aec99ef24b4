import { type ReactNode, useMemo, useState } from 'react';
import { Decoration, Diff, type FileData, Hunk, parseDiff } from 'react-diff-view';
import type { RunDiff } from '../../../domain/run-details.ts';
import { plural } from '../../../domain/text.ts';
import { path, useApi } from '../api.ts';
import { revealed } from '../parts/revealed.ts';
import { Empty, Loaded, Notice } from '../parts/states.tsx';

/** Files beyond this many lines start closed, so that a large change does not freeze the page. */
const LINES_SHOWN_AT_ONCE = 1500;

/** The parser takes every binary file for a changed one, but its modes tell. */
function remarkOn({ type, oldMode, newMode }: FileData): string {
  if (type === 'add' || (newMode && !oldMode)) return 'new';
  if (type === 'delete' || (oldMode && !newMode)) return 'deleted';
  return oldMode === newMode ? '' : `mode ${oldMode} → ${newMode}`;
}

function File({ file, startsOpen }: { file: FileData; startsOpen: boolean }): ReactNode {
  const { type, oldPath, newPath, hunks } = file;
  const [isOpen, setOpen] = useState(startsOpen);
  const count = (kind: string): number =>
    hunks.flatMap(({ changes }) => changes).filter((change) => change.type === kind).length;
  const name = type === 'delete' ? oldPath : type === 'rename' ? `${oldPath} → ${newPath}` : newPath;
  return (
    <details className="file" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <span className="mono">{name}</span> <span className="muted">{remarkOn(file)}</span>
        <span className="counts">
          <span className="good">+{count('insert')}</span> <span className="bad">−{count('delete')}</span>
        </span>
      </summary>
      {hunks.length === 0 && <p className="muted">No lines to show: it is binary, empty, or only moved.</p>}
      {isOpen && hunks.length > 0 && (
        <Diff viewType="unified" diffType={type} hunks={hunks}>
          {(all) =>
            all.flatMap((hunk) => [
              <Decoration key={`${hunk.content} head`}>{hunk.content}</Decoration>,
              <Hunk key={hunk.content} hunk={hunk} />,
            ])
          }
        </Diff>
      )}
    </details>
  );
}

function Files({ diff: { text, from, to, files_left_out } }: { diff: RunDiff }): ReactNode {
  const files = useMemo(() => (text ? parseDiff(revealed(text)) : []), [text]);
  let lines = 0;
  return (
    <div className="stack">
      <p className="muted">
        {plural(files.length + files_left_out, 'file')} changed, from {from.slice(0, 12)} to {to.slice(0, 12)}
      </p>
      {files_left_out > 0 && (
        <Notice tone="warn" text={`Too large to show here: ${plural(files_left_out, 'file')}.`} />
      )}
      {files.map((file) => {
        const length = file.hunks.reduce((sum, { changes }) => sum + changes.length, 0);
        const fits = lines + length <= LINES_SHOWN_AT_ONCE;
        if (fits) lines += length;
        return <File key={`${file.oldPath} ${file.newPath}`} file={file} startsOpen={fits} />;
      })}
    </div>
  );
}

/** With `item`, it never shows a diff that was fetched before that decision came up. */
export default function RunDiffView({ run, item }: { run: string; item?: string }): ReactNode {
  return (
    <Loaded query={useApi<RunDiff | null>(path`/api/runs/${run}/diff`, item)}>
      {(diff) =>
        diff && (diff.text || diff.files_left_out > 0) ? (
          <Files diff={diff} />
        ) : (
          <Empty
            title="There is no change to show"
            hint="It appears when the first task is done, and stays as long as the worker keeps its commits."
          />
        )
      }
    </Loaded>
  );
}
