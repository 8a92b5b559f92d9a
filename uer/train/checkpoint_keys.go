package train

import "github.com/evenness/evenness/data/modelfile"

// CheckpointSettings returns the settings of the run that wrote the checkpoint at path, with its
// [Task.Identity]. A model whose defaults have changed since can so take that run's. It returns nil
// for a checkpoint that cannot be read; resuming from it gives the error.
func CheckpointSettings(path string) (then Settings) {
	f, err := modelfile.Load(path, checkpointKind)
	if err != nil || f.Get("settings", &then) != nil {
		return nil
	}
	return then
}

// CheckpointLacks reports whether there is a checkpoint at path whose run had no such key in its
// [Task.Identity]. A model that gains a setting tells by this that it resumes a run from before then.
func CheckpointLacks(path, key string) bool {
	then := CheckpointSettings(path)
	return then != nil && then[key] == nil
}
