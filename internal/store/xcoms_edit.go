package store

import (
	"github.com/pintail-data/pintail/internal/model"
)

// PutXCom writes an XCom of an instance on behalf of a user, and not of a try.
func (tx *Tx) PutXCom(runKey string, i *model.Instance, key string, x XCom) error {
	blob, err := tx.store.encodeValue(x.Value)
	if err == nil {
		err = tx.RemoveXCom(runKey, i, key)
	}
	if err == nil {
		_, err = tx.exec(`INSERT INTO xcoms (run_key, task_id, xcom_key, map_index, try_number, made_at, mapped_length, file, value)
			SELECT run_key, $1, $2, $3, $4, $5, $6, '', $7 FROM runs WHERE run_key = $8`,
			i.TaskID, key, i.MapIndex, i.TryNumber, timestamp(model.Now()), x.Length, blob, runKey)
	}
	return err
}

// RemoveXCom undoes PutXCom.
func (tx *Tx) RemoveXCom(runKey string, i *model.Instance, key string) error {
	_, err := tx.exec("DELETE FROM xcoms WHERE run_key = $1 AND task_id = $2 AND xcom_key = $3 AND map_index = $4", runKey, i.TaskID, key, i.MapIndex)
	return err
}

// ReplaceResult changes the result of an instance. It refuses a run that has
// not ended, since whoever drives that has the results in memory.
func (tx *Tx) ReplaceResult(runKey string, i *model.Instance, result any) error {
	blob, err := tx.store.encodeValue(result)
	if err != nil {
		return err
	}
	changed, err := tx.exec(`UPDATE task_instances SET result = $1 WHERE run_key = $2 AND task_id = $3 AND map_index = $4
		AND EXISTS (SELECT 1 FROM runs WHERE run_key = $2 AND state IN ('success', 'failed'))`, blob, runKey, i.TaskID, i.MapIndex)
	if err == nil && changed == 0 {
		return conflictf("the result of %s can be changed only once its run has ended", i.Name())
	}
	return err
}
