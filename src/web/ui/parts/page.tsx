import { ExternalLink } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';

export function Brand(): ReactNode {
  return (
    <span className="brand">
      <img
        src={document.querySelector<HTMLLinkElement>('link[rel=icon]')!.href}
        alt=""
        width={26}
        height={26}
      />
      Daedalus
    </span>
  );
}

interface Titled {
  title: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, about, actions, children }: Titled & { about?: ReactNode }): ReactNode {
  return (
    <>
      <div className="head">
        <div>
          <h1>{title}</h1>
          {about && <div className="row muted">{about}</div>}
        </div>
        <div className="row">{actions}</div>
      </div>
      {children}
    </>
  );
}

export function Card({ title, actions, children }: Titled): ReactNode {
  return (
    <section className="card stack">
      <div className="head">
        <h2>{title}</h2>
        {actions && <div className="row">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

export function Tabs({
  base,
  tabs,
  current,
}: {
  base: string;
  tabs: [string, string][];
  current: string;
}): ReactNode {
  return (
    <nav className="tabs" aria-label="Views">
      {tabs.map(([name, label]) => (
        <Link
          key={name}
          href={name ? `${base}/${name}` : base}
          aria-current={name === current ? 'page' : undefined}
        >
          {label}
        </Link>
      ))}
    </nav>
  );
}

export function Tiles({ values }: { values: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="tiles">
      {Object.entries(values).map(([name, value]) => (
        <div key={name} className="card">
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Rows with nothing in them are left out. */
export function Facts({ values }: { values: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(values).flatMap(([name, value]) =>
        value ? [<dt key={name}>{name}</dt>, <dd key={`${name}.`}>{value}</dd>] : [],
      )}
    </dl>
  );
}

export function Outside({ href, children }: { href: string | null; children: ReactNode }): ReactNode {
  if (!href || !/^https?:\/\//.test(href)) return null;
  return (
    <a className="button" href={href} target="_blank" rel="noreferrer">
      {children}
      <ExternalLink size={14} aria-hidden />
    </a>
  );
}

/** On a phone, each row becomes a block. */
export function Table<Row>({
  rows,
  keyOf,
  columns,
}: {
  rows: Row[];
  keyOf: (row: Row) => string;
  columns: Record<string, (row: Row) => ReactNode>;
}): ReactNode {
  return (
    <table className="table">
      <thead>
        <tr>
          {Object.keys(columns).map((name) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {Object.entries(columns).map(([name, cell]) => (
              <td key={name} data-name={name}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
