apiVersion: v1
kind: Service
metadata:
  name: storefront
spec:
  selector:
    app: storefront
  ports:
    - name: http
      port: 80
      targetPort: 8080
---
apiVersion: v1
kind: Service
metadata:
  name: storefront-preview
spec:
  selector:
    app: storefront
  ports:
    - name: http
      port: 80
      targetPort: 8080
