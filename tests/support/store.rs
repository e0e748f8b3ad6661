//! Looks into, and changes, the folder where the fixture providers keep their objects.
//! testdata/providers/README.md describes it.

use std::path::PathBuf;

use serde_json::Value;

pub struct Store(PathBuf);

impl Store {
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        fs_err::create_dir_all(&folder).unwrap();
        Self(folder)
    }

    fn file(&self, kind: &str, key: &str) -> PathBuf {
        self.0.join(kind).join(format!("{key}.json"))
    }

    pub fn get(&self, kind: &str, key: &str) -> Option<Value> {
        let file = self.file(kind, key);
        file.exists().then(|| serde_json::from_slice(&fs_err::read(file).unwrap()).unwrap())
    }

    pub fn keys(&self, kind: &str) -> Vec<String> {
        let entries = fs_err::read_dir(self.0.join(kind)).into_iter().flatten();
        let mut keys: Vec<_> = entries
            .map(|entry| entry.unwrap().path().file_stem().unwrap().to_string_lossy().into())
            .collect();
        keys.sort();
        keys
    }

    pub fn put(&self, kind: &str, key: &str, object: &Value) {
        fs_err::create_dir_all(self.0.join(kind)).unwrap();
        fs_err::write(self.file(kind, key), object.to_string()).unwrap();
    }

    /// Changes one attribute of an object behind the provider's back.
    pub fn drift(&self, kind: &str, key: &str, attribute: &str, value: Value) {
        let mut object = self.get(kind, key).unwrap_or_else(|| panic!("the store has no {kind} {key}"));
        object[attribute] = value;
        self.put(kind, key, &object);
    }

    pub fn remove(&self, kind: &str, key: &str) {
        fs_err::remove_file(self.file(kind, key)).unwrap();
    }

    /// Sets the faults that apply to every object; "" clears them.
    pub fn set_faults(&self, words: &str) {
        fs_err::write(self.0.join("fault"), words).unwrap();
    }

    /// Lets slow calls finish.
    pub fn release(&self) {
        fs_err::write(self.0.join("release"), "").unwrap();
    }

    /// Every logged call, oldest first.
    pub fn log(&self) -> Vec<Value> {
        let text = fs_err::read_to_string(self.0.join("calls.jsonl")).unwrap_or_default();
        let whole_lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole_lines.map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The logged calls of one name, such as "create".
    pub fn calls(&self, call: &str) -> Vec<Value> {
        self.log().into_iter().filter(|line| line["call"] == call).collect()
    }

    pub fn clear_log(&self) {
        fs_err::write(self.0.join("calls.jsonl"), "").unwrap();
    }
}
