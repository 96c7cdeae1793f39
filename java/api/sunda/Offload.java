package sunda;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Asks for or forbids the offloading of parallel streams that use this method, or a lambda written in it. On a class it stands
 * for all methods that the class itself declares and that have none of their own. Overloads of a name count as one method.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface Offload {
    /** True offloads every call that compiles, without measuring. False keeps all on the JVM, and prevails. */
    boolean value() default true;
}
