options: -Dgobject_types=false -Dintrospection=disabled -Dinstalled_tests=false -Doptimization=0
