package train

import "github.com/evenness/evenness/data/modelfile"

// CheckpointLacks reports whether there is a checkpoint at path whose run had no such key in its
// [Task.Identity]. A model that gains a setting tells by this that it resumes a run from before then.
// A checkpoint that cannot be read lacks nothing; resuming from it gives the error.
func CheckpointLacks(path, key string) bool {
	var then Settings
	f, err := modelfile.Load(path, checkpointKind)
	if err != nil || f.Get("settings", &then) != nil {
		return false
	}
	_, has := then[key]
	return !has
}
