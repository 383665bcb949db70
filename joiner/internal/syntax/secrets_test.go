package syntax

import "testing"

func TestMaskHidesAConnectorsSecrets(t *testing.T) {
	const create = "CREATE SINK CONNECTOR c WITH ("
	for text, want := range map[string]string{
		create + `'db.Password'='a''b', 'user'='ann');`:   create + `'db.Password'='****', 'user'='ann');`,
		create + `"secret" = 12345, n = 5)`:               create + `"secret" = *****, n = 5)`,
		create + `'url'='jdbc://h?password=x')`:           create + `'url'='*******************')`,
		create + `'url'='pg://ann:x@h')`:                  create + `'url'='************')`,
		create + `'password' "no equals")`:                create + `'password' "*********")`,
		create + `'password'='never closed`:               create + `'password'='************`,
		`INSERT INTO t (password) VALUES ('a password');`: `INSERT INTO t (password) VALUES ('a password');`,
	} {
		if got, _ := Mask(text); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestHideFindsASecretInsideASetting(t *testing.T) {
	settings := []string{"plain", "db:x?user=ann&password=one1&n=2", `Login required password="two 2";`, "pg://ann:three3@h"}
	if got, want := Hide("plain, db://x?password=one1, two 2, three3, ann", settings), "********, db://x?password=********, ********, ********, ann"; got != want {
		t.Errorf("got %s", got)
	}
}
