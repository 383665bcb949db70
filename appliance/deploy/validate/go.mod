module github.com/brooklet-dev/brooklet/appliance/deploy/validate

go 1.26.0
