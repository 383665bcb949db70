package value

import "github.com/brooklet-dev/brooklet/storage/row"

// RoomAfter takes the size of values from room. It stops once that is negative.
func RoomAfter(room int, values ...row.Value) int {
	const valueSize = 24
	for i := 0; i < len(values) && room >= 0; i++ {
		room -= valueSize + len(values[i].Text())
		if items := values[i].Items(); len(items) > 0 {
			room = RoomAfter(room, items...)
		}
	}
	return room
}
