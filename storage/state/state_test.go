package state

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomBytes(r *rand.Rand, most int) []byte {
	return bytes.Repeat([]byte{byte(r.IntN(256))}, r.IntN(most+1))
}

func contents(table *Table) map[string]string {
	all := map[string]string{}
	for key, value := range table.All {
		all[string(key)] = string(value)
	}
	return all
}

// churn applies random writes to a table and to a map, and checks that they agree.
func churn(t *testing.T, r *rand.Rand, table *Table, model map[string]string, steps int) {
	t.Helper()
	for range steps {
		key := fmt.Sprint(r.IntN(2000))
		want, existed := model[key]
		if got, found := table.Get([]byte(key)); found != existed || string(got) != want {
			t.Fatalf("Get(%s) = %q, %v; want %q, %v", key, got, found, want, existed)
		}
		var reported bool
		switch value := randomBytes(r, 100); r.IntN(3) {
		case 0:
			reported, model[key] = table.Put([]byte(key), value), string(value)
		case 1:
			reported, model[key] = table.Append([]byte(key), value), want+string(value)
		default:
			reported = table.Delete([]byte(key))
			delete(model, key)
		}
		if reported != existed {
			t.Fatalf("a write to %s reported existed = %v", key, reported)
		}
	}
	if !maps.Equal(contents(table), model) {
		t.Fatal("All differs from the model")
	}
}

func TestTableActsAsAMap(t *testing.T) {
	churn(t, rand.New(rand.NewPCG(1, 1)), New().Store("s").Table("t"), map[string]string{}, 100_000)
}

func TestTableGivesMemoryBack(t *testing.T) {
	store := New().Store("s")
	table := store.Table("t")
	for i := range 200_000 {
		table.Put(fmt.Append(nil, i), make([]byte, 100))
		table.Delete(fmt.Append(nil, i-100))
	}
	if used := store.state.Memory(); used > 100<<10 {
		t.Errorf("100 live keys take %d bytes", used)
	}
}

func TestIndexKeepsGroupsSorted(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	index, model := New().Store("s").Index("x"), map[string]map[string]string{"big": {}, "small": {}, "": {}}
	sizes := map[string]int{"big": 3000, "small": 3, "": 40}
	for step := range 30_000 {
		group := []string{"big", "small", ""}[r.IntN(3)]
		member := fmt.Sprint(r.IntN(sizes[group]))
		if _, existed := model[group][member]; r.IntN(3) > 0 {
			value := randomBytes(r, 60)
			if !existed && step%2 == 0 {
				index.Add([]byte(group), []byte(member), value)
			} else if index.Put([]byte(group), []byte(member), value) != existed {
				t.Fatalf("step %d: Put reported existed = %v", step, !existed)
			}
			model[group][member] = string(value)
		} else {
			index.Delete([]byte(group), []byte(member))
			delete(model[group], member)
		}
		if step%100 != 0 {
			continue
		}
		var got, want []string
		for _, m := range index.Group([]byte(group)) {
			got = append(got, string(m.Key), string(m.Value))
		}
		for _, key := range slices.Sorted(maps.Keys(model[group])) {
			want = append(want, key, model[group][key])
		}
		if !slices.Equal(got, want) {
			t.Fatalf("step %d: group %q has %d members, want %d", step, group, len(got)/2, len(want)/2)
		}
	}
	values := len(slices.Collect(index.Values))
	for group, members := range model {
		for member := range members {
			index.Delete([]byte(group), []byte(member))
			values--
		}
	}
	if left := len(contents(index.pages)); values != 0 || left != 0 {
		t.Errorf("Values was off by %d, and %d pages outlive their members", values, left)
	}
}

func TestLogSearchesAndExpires(t *testing.T) {
	const width, retention = 20, 300
	r := rand.New(rand.NewPCG(3, 3))
	store := New().Store("s")
	log, model, newest := store.Log("l", width, retention), map[string][]Timed{}, int64(0)
	for step := range int64(5000) {
		key, time := fmt.Sprint(r.IntN(3)), max(0, step-r.Int64N(400))
		log.Append([]byte(key), time, fmt.Append(nil, step))
		model[key], newest = append(model[key], Timed{time, fmt.Append(nil, step)}), max(newest, time)

		from := step - r.Int64N(400)
		var want []Timed
		for _, v := range model[key] {
			if from <= v.Time && v.Time <= from+width && v.Time > newest-retention {
				want = append(want, v)
			}
		}
		slices.SortStableFunc(want, func(a, b Timed) int { return cmp.Compare(a.Time, b.Time) })
		if got := log.Search([]byte(key), from, from+width); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("step %d: got %v, want %v", step, got, want)
		}
	}
	if len(store.tables) > 2*segmentsPerRetention {
		t.Errorf("%d segments are still held", len(store.tables))
	}
}

func TestQueuePopsByTimeThenKey(t *testing.T) {
	store := New().Store("s")
	queue := store.Queue("q")
	for _, due := range []string{"5b", "3z", "5a", "9c"} {
		queue.Add(int64(due[0]-'0'), []byte(due[1:]))
	}
	got := ""
	for queue = store.Queue("q"); queue.Next() < 9; { // opened again, as by a query that replaces another
		time := queue.Next()
		got += fmt.Sprintf("%d%s", time, queue.Pop())
	}
	if want := "3[z]5[a b]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
