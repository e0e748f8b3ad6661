//! Python and TypeScript projects, whose package managers install from the tools folder alone.

use serde_json::json;

use super::{Sandbox, Stack, tools};

impl Sandbox {
    /// Lets `pip` and `npm` work offline, with Pulumi's SDKs and what builds a generated one.
    pub fn offline_packages(&mut self) {
        let path = [
            tools::root().join("bin"),
            tools::installed("envs/nodejs/bin"),
            "/usr/bin".into(),
            "/bin".into(),
        ];
        self.env("PATH", std::env::join_paths(path).unwrap());
        self.env("PIP_FIND_LINKS", tools::installed("wheels"));
        self.env("npm_config_userconfig", tools::installed("npm-cache/npmrc"));
        self.envs([("PIP_NO_INDEX", "1"), ("PIP_COMPILE", "0"), ("PIP_DISABLE_PIP_VERSION_CHECK", "1")]);
    }
}

impl Stack {
    /// Makes the project what `pulumi new python` leaves, before it installs anything.
    pub fn python(mut self) -> Self {
        self.offline_packages();
        self.program(json!({"runtime": {"name": "python", "options": {"virtualenv": "venv"}}}));
        self.write("requirements.txt", "pulumi\n");
        self.write("__main__.py", "");
        self
    }

    /// Likewise `pulumi new typescript`.
    pub fn typescript(mut self) -> Self {
        self.offline_packages();
        self.program(json!({"runtime": "nodejs"}));
        let version = |name: &'static str| {
            let file = tools::installed(&format!("envs/typescript/node_modules/{name}/package.json"));
            let mut installed: serde_json::Value =
                serde_json::from_slice(&fs_err::read(file).unwrap()).unwrap();
            (name, installed["version"].take())
        };
        let dependencies: serde_json::Value =
            ["@pulumi/pulumi", "typescript", "@types/node"].into_iter().map(version).collect();
        self.write("package.json", json!({"name": "test", "dependencies": dependencies}).to_string());
        let options = json!({"strict": true, "target": "es2020", "module": "commonjs", "moduleResolution": "node", "skipLibCheck": true});
        self.write("tsconfig.json", json!({"compilerOptions": options, "files": ["index.ts"]}).to_string());
        self.write("index.ts", "");
        self
    }
}
