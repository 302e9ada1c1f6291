//! The real ReFrame, which drives Spack through a shell.

use spkg_test::assert_has;

use super::site;

/// `.ci/run` installs it here.
const REFRAME: &str = "/opt/reframe/bin/reframe";

const TEST: &str = "\
import reframe as rfm
import reframe.utility.sanity as sn


@rfm.simple_test
class Greeting(rfm.RegressionTest):
    valid_systems = ['*']
    valid_prog_environs = ['*']
    sourcesdir = None
    build_system = 'Spack'
    executable = 'app'
    postrun_cmds = ['command -v app']

    @run_before('compile')
    def choose_specs(self):
        self.build_system.specs = ['app@1.0 +fast']

    @sanity_function
    def greets_from_its_own_store(self):
        return sn.all([
            sn.assert_found('Hello from app', self.stdout),
            sn.assert_found('/rfm_spack_env/opt/spack/', self.stdout),
        ])
";

#[test]
#[ignore = "needs ReFrame"]
fn reframe_builds_and_runs_a_test_through_the_shim() {
    let context = site();
    context.write("greeting.py", TEST);
    context.ok("migrate shim spack");
    let script = format!(". spack/share/spack/setup-env.sh; {REFRAME} -c greeting.py -r --nocolor");
    let output = context.shell(&format!("bash -ec '{script}'"));
    assert_has(&output, &["PASSED", "Ran 1/1 test case(s)"]);
}
