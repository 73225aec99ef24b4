import { XMLValidator } from 'fast-xml-parser';
import type { RepoFiles } from '../toolchain.ts';
import { malformed, matching, printOrigins, probe, readAll, readText } from './detector.ts';
import type { Toolchain } from './detector.ts';
import { jdkFor, MAVEN_OPTS, printWrapperOrigins } from './jvm.ts';

const WRAPPER = '.mvn/wrapper/maven-wrapper.properties';
const PROBE_POM =
  '<project><modelVersion>4.0.0</modelVersion><groupId>probe</groupId><artifactId>probe</artifactId><version>0</version></project>';

export async function detectMaven(files: RepoFiles): Promise<Toolchain | undefined> {
  if (!files.paths.includes('pom.xml')) return undefined;
  const verdict = XMLValidator.validate(await readText(files, 'pom.xml'));
  if (verdict !== true) throw malformed('pom.xml', `Line ${verdict.err.line}: ${verdict.err.msg}`);
  const poms = matching(files, /(^|\/)pom\.xml$/);
  const text = await readAll(files, poms);
  const wrapped = files.paths.includes('mvnw') && files.paths.includes(WRAPPER);
  // Wrappers are often committed without their executable bit.
  const mvn = `${wrapped ? 'sh ./mvnw' : 'mvn'} --batch-mode --no-transfer-progress`;
  const jdk = jdkFor(text, /<(?:java\.version|(?:maven\.compiler\.)?(?:release|source|target))>(\d+)/g);
  const repositories = (text.match(/<(repositories|pluginRepositories)>[^]*?<\/\1>/g) ?? []).join('');
  return {
    name: 'Maven',
    evidence: 'conventional',
    image: { kind: 'named', name: `maven:3-eclipse-temurin-${jdk}` },
    programs: wrapped ? ['java'] : ['java', 'mvn'],
    commands: ['mvnw'],
    // The goal cannot resolve a sibling module that is not built yet; the tests fetch whatever it missed.
    setup: `${mvn} --quiet --fail-never dependency:go-offline`,
    setupOnlyFetches: true,
    test: `${mvn} --fail-at-end test`,
    manifests: [...poms, ...matching(files, /^(mvnw$|\.mvn\/)/)],
    artefacts: [
      ...poms.map((path) => `/${path.replace(/pom\.xml$/, 'target/')}`),
      '/.mvn/wrapper/maven-wrapper.jar',
    ],
    env: {
      MAVEN_OPTS,
      // The image sets this to a folder, which the wrapper would pass on as an argument.
      MAVEN_CONFIG: '',
    },
    registryProbe: probe(
      printOrigins(repositories, /<url>\s*([^<\s]+)/g),
      printWrapperOrigins(await readText(files, WRAPPER)),
      `echo '${PROBE_POM}' >"$scratch/pom.xml"`,
      `${wrapped ? '$(command -v mvn || echo sh ./mvnw)' : 'mvn'} --batch-mode --file "$scratch/pom.xml" -Dmaven.repo.local="$scratch/local" probe:probe:0:probe >/dev/null 2>&1`,
    ),
  };
}
