// Small projects that pass. In each, changing `a + b` to `a - b` fails the test that adds and no other.

const SUM = {
  'sum.h': 'int sum(int a, int b);\n',
  'sum.c': '#include "sum.h"\nint sum(int a, int b) { return a + b; }\n',
};

export const MAKE = {
  ...SUM,
  '.gitignore': 'build/\n',
  Makefile: [
    'SOURCES = sum.c',
    'test: build/test_sum',
    '\tbuild/test_sum',
    'build/test_sum: tests/test_sum.c $(SOURCES) | build',
    '\t$(CC) $(CFLAGS) -I. -o $@ tests/test_sum.c $(SOURCES)',
    'build:',
    '\tmkdir build',
    '',
  ].join('\n'),
  'tests/test_sum.c': `#include <stdio.h>
#include "sum.h"
static int count, failures;
static void is(const char *name, int got, int wanted) {
  printf("%sok %d - %s\\n", got == wanted ? "" : "not ", ++count, name);
  if (got != wanted) failures++, printf("# got %d, wanted %d\\n", got, wanted);
}
int main(void) {
  puts("1..2");
  is("adds", sum(2, 3), 5);
  is("zero", sum(0, 0), 0);
  return failures > 0;
}
`,
};

const asserting = (claim: string) =>
  `#include <assert.h>\n#include "sum.h"\nint main(void) {\n  assert(${claim});\n  return 0;\n}\n`;

export const CMAKE = {
  ...SUM,
  'CMakeLists.txt': `cmake_minimum_required(VERSION 3.21)
project(sums VERSION 1.0.0 LANGUAGES C)
add_library(sum sum.c)
target_include_directories(sum PUBLIC .)
enable_testing()
add_subdirectory(tests)
`,
  'tests/CMakeLists.txt': ['adds', 'zero']
    .map(
      (name) => `add_executable(test_${name} test_${name}.c)
target_link_libraries(test_${name} sum)
add_test(NAME ${name} COMMAND test_${name})
`,
    )
    .join(''),
  'tests/test_adds.c': asserting('sum(2, 3) == 5'),
  'tests/test_zero.c': asserting('sum(0, 0) == 0'),
};

const JAVA = {
  'core/src/main/java/shop/Sum.java':
    'package shop;\npublic class Sum {\n  public static int of(int a, int b) { return a + b; }\n}\n',
  'app/src/test/java/shop/SumTest.java': `package shop;
import static org.junit.Assert.assertEquals;
import org.junit.*;
public class SumTest {
  @Test public void adds() { assertEquals(5, Sum.of(2, 3)); }
  @Test public void zero() { assertEquals(0, Sum.of(0, 0)); }
}
`,
};

// A JVM starts in half the time without its optimising compiler.
const QUICK_JVM = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC';

const plugin = (name: string, version: string) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;
const module = (name: string, rest = '') => `<project>
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version></parent>
  <artifactId>${name}</artifactId>${rest}
</project>
`;

/** It takes its plugins and JUnit from Debian's packages, so it needs no download. */
export const MAVEN = {
  ...JAVA,
  '.mvn/maven.config': '-Dmaven.repo.local=/usr/share/maven-repo\n',
  '.mvn/jvm.config': `${QUICK_JVM}\n`,
  'pom.xml': `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version><packaging>pom</packaging>
  <modules><module>core</module><module>app</module></modules>
  <properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version><scope>test</scope></dependency>
  </dependencies>
  <build><plugins>
    ${plugin('resources', '3.3.0')}
    ${plugin('compiler', '3.10.1')}
    ${plugin('surefire', '2.22.3')}
  </plugins></build>
</project>
`,
  'core/pom.xml': module('core'),
  'app/pom.xml': module(
    'app',
    '\n  <dependencies><dependency><groupId>shop</groupId><artifactId>core</artifactId><version>1</version></dependency></dependencies>',
  ),
};

/** It takes JUnit from Debian's package. */
export const GRADLE = {
  ...JAVA,
  'settings.gradle': "rootProject.name = 'shop'\ninclude 'core', 'app'\n",
  'gradle.properties': `org.gradle.jvmargs=${QUICK_JVM}\n`,
  'core/build.gradle': "plugins { id 'java-library' }\n",
  'app/build.gradle': `plugins { id 'java' }
dependencies {
  implementation project(':core')
  testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar')
}
`,
};

/** The commands that must work for each sample to run. */
export const PROBES = {
  make: ['make --version', 'cc --version'],
  cmake: ['cmake --version', 'make --version', 'cc --version'],
  maven: [
    'command -v mvn && command -v javac',
    'test -d /usr/share/maven-repo/org/apache/maven/plugins/maven-surefire-plugin/2.22.3',
  ],
  gradle: ['command -v gradle && command -v javac', 'test -f /usr/share/java/junit4.jar'],
};

/** The files of a sample that hold this text, with other text in its place. */
export function edited(files: Record<string, string>, from: string, to: string) {
  const holding = Object.entries(files).filter(([, text]) => text.includes(from));
  if (holding.length === 0) throw new Error(`No file of the sample holds ${from}`);
  return Object.fromEntries(holding.map(([path, text]) => [path, text.replace(from, () => to)]));
}
